/** An on-screen keyboard takes at least this much. */
const KEYBOARD_PX = 120;

/** Keeps the console within what an on-screen keyboard leaves. Safari lays that over the page, and scrolls the page. */
export function followViewport(): void {
  const viewport = window.visualViewport;
  if (!viewport) return;
  const tallest = new Map<number, number>();
  const fit = (): void => {
    // A pinch is no keyboard.
    if (viewport.scale > 1.01) return;
    const { style, classList } = document.documentElement;
    const full = Math.max(viewport.height, tallest.get(innerWidth) ?? 0);
    tallest.set(innerWidth, full);
    style.setProperty("--viewport", `${viewport.height}px`);
    style.setProperty("--viewport-top", `${viewport.offsetTop}px`);
    classList.toggle(
      "has-keyboard",
      matchMedia("(pointer: coarse)").matches && full - viewport.height > KEYBOARD_PX,
    );
  };
  viewport.addEventListener("resize", fit);
  viewport.addEventListener("scroll", fit);
  fit();
}
