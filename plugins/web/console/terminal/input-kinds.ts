/** What xterm.js sends that no key made: `report` is a click, a move or a change of focus. */
export type InputKind = "typed" | "wheel" | "report" | "reply";

const ESC = "\x1b";
const WHEEL_BIT = 64;

/** Keys are known by their own event, as some are encoded like replies. */
export function kindOf(data: string): InputKind {
  if (!data.startsWith(ESC) || data.startsWith(`${ESC}[200~`)) return "typed";
  const body = data.slice(1);
  const button = body.startsWith("[M") ? body.charCodeAt(2) - 32 : Number(/^\[<(\d+);/.exec(body)?.[1]);
  if (!Number.isNaN(button)) return button & WHEEL_BIT ? "wheel" : "report";
  // A full-screen program that does not ask for the mouse gets arrows for the wheel.
  if (/^[[O][AB]$/.test(body)) return "wheel";
  return /^\[[IO]$/.test(body) ? "report" : "reply";
}

export type Arrow = "A" | "B" | "C" | "D";

export function arrowKey(arrow: Arrow, isApplicationMode: boolean): string {
  return `${ESC}${isApplicationMode ? "O" : "["}${arrow}`;
}

/** What a key sends with Ctrl held. */
export function withControl(key: string): string {
  if (key.startsWith(ESC) && /^[[O][A-D]$/.test(key.slice(1))) return `${ESC}[1;5${key.at(-1)}`;
  if (key === "?") return "\x7f";
  return /^[ @-_a-z]$/.test(key) ? String.fromCharCode(key.charCodeAt(0) & 0x1f) : key;
}

/** Without control characters, pasted text cannot end its own bracketed paste and run what follows. */
export function pastable(text: string): string {
  return text.replace(/[^\P{Cc}\t\n\r]/gu, "");
}
