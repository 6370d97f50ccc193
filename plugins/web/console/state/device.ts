import { type ReadonlySignal, signal } from "@preact/signals";

export const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
export const IS_WINDOWS = /Win/.test(navigator.platform);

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
export const prefersDark = mediaSignal("(prefers-color-scheme: dark)");
