import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";

const KEY = "agentd.preferences.1";

/** What a person has chosen, in this browser. */
export interface Preferences {
  readonly theme: "system" | "light" | "dark";
  /** Empty for the console's own. */
  readonly fontFamily: string;
  readonly fontSize: number;
  readonly cursorStyle: "block" | "bar" | "underline";
  readonly cursorBlink: boolean;
  readonly scrollback: number;
  readonly screenReader: boolean;
  readonly notifyOnInput: boolean;
  readonly notifyOnIdle: boolean;
}

export const DEFAULTS: Preferences = {
  theme: "system",
  fontFamily: "",
  fontSize: 13,
  cursorStyle: "block",
  cursorBlink: true,
  scrollback: 5000,
  screenReader: false,
  notifyOnInput: true,
  notifyOnIdle: false,
};

function stored(): Preferences {
  try {
    const saved = Object(JSON.parse(localStorage.getItem(KEY) ?? "{}"));
    const usable = Object.entries(DEFAULTS).flatMap(([key, value]) =>
      typeof saved[key] === typeof value ? [[key, saved[key]]] : [],
    );
    return { ...DEFAULTS, ...Object.fromEntries(usable) };
  } catch {
    // Storage is damaged, or the browser has it turned off.
    return DEFAULTS;
  }
}

export const preferences = signal(stored());
addEventListener("storage", () => {
  preferences.value = stored();
});

export function prefer(changes: Partial<Preferences>): void {
  preferences.value = { ...preferences.value, ...changes };
  try {
    localStorage.setItem(KEY, JSON.stringify(preferences.value));
  } catch (error) {
    console.warn("The preferences will not outlast this page:", error);
  }
}

function mediaSignal(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => {
    matches.value = list.matches;
  });
  return matches;
}

/** The same widths as the style sheets'. */
export const isNarrow = mediaSignal("(max-width: 720px)");
export const isWide = mediaSignal("(min-width: 1100px)");
export const isTouch = mediaSignal("(pointer: coarse)");
const prefersDark = mediaSignal("(prefers-color-scheme: dark)");

export const theme = computed((): "light" | "dark" => {
  const chosen = preferences.value.theme;
  return chosen === "light" || chosen === "dark" ? chosen : prefersDark.value ? "dark" : "light";
});

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
