export const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
const IS_WINDOWS = /Win/.test(navigator.platform);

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
