import { toast } from "./toasts.js";

/** Only ever for a person's own click or key. */
export async function copy(text: string): Promise<void> {
  if (!navigator.clipboard) throw new Error("a browser lets only https pages and loopback use the clipboard");
  await navigator.clipboard.writeText(text);
  toast("Copied");
}
