import { computed, effect, signal } from "@preact/signals";
import { prefersDark } from "./device.js";
import { keep, recall } from "./storage.js";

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
  const saved = Object(recall("localStorage", KEY));
  const usable = Object.entries(DEFAULTS).flatMap(([key, value]) =>
    typeof saved[key] === typeof value ? [[key, saved[key]]] : [],
  );
  return { ...DEFAULTS, ...Object.fromEntries(usable) };
}

export const preferences = signal(stored());
addEventListener("storage", () => {
  preferences.value = stored();
});

export function prefer(changes: Partial<Preferences>): void {
  preferences.value = { ...preferences.value, ...changes };
  keep("localStorage", KEY, preferences.value);
}

export const theme = computed((): "light" | "dark" => {
  const chosen = preferences.value.theme;
  return chosen === "light" || chosen === "dark" ? chosen : prefersDark.value ? "dark" : "light";
});

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
