export function Attention(): null {
  return null;
}
