type Area = "localStorage" | "sessionStorage";

/** What the browser has kept under a key, in whatever shape. Its storage may be damaged, or turned off. */
export function recall(area: Area, key: string): unknown {
  try {
    return JSON.parse(window[area].getItem(key) ?? "null");
  } catch (error) {
    console.warn(`${key} cannot be read:`, error);
    return null;
  }
}

/** Keeps a value past this page, if the browser allows that. Undefined removes it. */
export function keep(area: Area, key: string, value: unknown): void {
  try {
    if (value === undefined) window[area].removeItem(key);
    else window[area].setItem(key, JSON.stringify(value));
  } catch (error) {
    console.warn(`${key} will not outlast this page:`, error);
  }
}
