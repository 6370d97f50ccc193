import { IS_APPLE, IS_WINDOWS } from "../state/device.js";

export const FIND_KEYS: string = IS_APPLE ? "⌘F" : "Ctrl+Shift+F";
export const LEAVE_KEYS = "Shift+Esc";

/** What a key does in place of reaching the program. The browser acts on those that are `native`. */
export type Shortcut = "find" | "leave" | "copy" | "native";

export function shortcutOf(
  { key, ctrlKey, shiftKey, altKey, metaKey }: KeyboardEvent,
  { hasSelection, canType }: { hasSelection: boolean; canType: boolean },
): Shortcut | undefined {
  if (key === "Escape" && shiftKey) return "leave";
  if (key === "Tab" && !canType) return "native";
  if (altKey || !(IS_APPLE ? metaKey : ctrlKey)) return undefined;
  const letter = key.toLowerCase();
  if (IS_APPLE) return letter === "f" ? "find" : undefined;
  const isOurs = shiftKey || !canType;
  if (letter === "f" && isOurs) return "find";
  if (letter === "c" && (isOurs || (IS_WINDOWS && hasSelection))) return "copy";
  return key === "Insert" || (letter === "v" && (isOurs || IS_WINDOWS)) ? "native" : undefined;
}

/** What a Mac's own terminals send, and its shells expect. xterm.js sends a PC's keys for these, or nothing. */
const MAC_EDITING = new Map([
  ["⌥ArrowLeft", "\x1bb"],
  ["⌥ArrowRight", "\x1bf"],
  ["⌘ArrowLeft", "\x01"],
  ["⌘ArrowRight", "\x05"],
  ["⌘Backspace", "\x15"],
]);

/** What a key sends in place of xterm.js's encoding of it, if anything. */
export function editingKeyOf({ key, ctrlKey, shiftKey, altKey, metaKey }: KeyboardEvent): string | undefined {
  if (!IS_APPLE || ctrlKey || shiftKey) return undefined;
  return MAC_EDITING.get(`${altKey ? "⌥" : ""}${metaKey ? "⌘" : ""}${key}`);
}
