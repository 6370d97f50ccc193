import type { Terminal } from "@xterm/xterm";
import { rowHeightOf, screenOf } from "./layout.js";

/** A finger that moves less than this has tapped. */
const SLOP_PX = 8;
/** A flick loses this much of its speed each millisecond, and stops below `SLOWEST` pixels in one. */
const FRICTION = 0.003;
const SLOWEST = 0.05;
/** A finger that rested this long before it was lifted did not flick. */
const REST_MS = 80;

interface Drag {
  last: PointerEvent;
  axis?: "x" | "y";
  speed: number;
}

/** xterm.js has no touch scrolling. A drag pans the stage first, and then scrolls the history or the program. */
export function scrollByTouch(terminal: Terminal, stage: HTMLElement, signal: AbortSignal): void {
  let drag: Drag | undefined;
  let spare = 0;
  let glide = 0;

  const isFullScreen = (): boolean =>
    terminal.buffer.active.type === "alternate" || terminal.modes.mouseTrackingMode !== "none";

  /** As a wheel, so that xterm.js encodes it in the way that the program asked for. */
  function turnWheel(lines: number, { clientX, clientY }: PointerEvent): void {
    const turn = { deltaY: Math.sign(lines), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
    for (let left = Math.abs(lines); left > 0; left--) {
      screenOf(terminal)?.dispatchEvent(
        new WheelEvent("wheel", { ...turn, bubbles: true, cancelable: true }),
      );
    }
  }

  function scroll(pixels: number, finger: PointerEvent): void {
    const { viewportY, baseY } = terminal.buffer.active;
    const room = pixels < 0 ? stage.scrollTop : stage.scrollHeight - stage.clientHeight - stage.scrollTop;
    if (room >= 1 && viewportY === baseY) {
      stage.scrollBy(0, pixels);
      return;
    }
    spare += pixels / rowHeightOf(terminal);
    const lines = Math.trunc(spare);
    spare -= lines;
    if (isFullScreen()) turnWheel(lines, finger);
    else terminal.scrollLines(lines);
  }

  function coast(speed: number, from: PointerEvent, since: number): void {
    if (Math.abs(speed) < SLOWEST || signal.aborted) return;
    glide = requestAnimationFrame((time) => {
      const ms = Math.max(0, time - since);
      scroll(speed * ms, from);
      coast(speed * Math.exp(-FRICTION * ms), from, time);
    });
  }

  function press(event: PointerEvent): void {
    cancelAnimationFrame(glide);
    drag = event.pointerType === "touch" && event.isPrimary ? { last: event, speed: 0 } : undefined;
  }

  function move(event: PointerEvent): void {
    if (!drag) return;
    const [x, y] = [drag.last.clientX - event.clientX, drag.last.clientY - event.clientY];
    if (!drag.axis && Math.hypot(x, y) < SLOP_PX) return;
    drag.axis ??= Math.abs(x) > Math.abs(y) ? "x" : "y";
    drag.speed = y / Math.max(8, event.timeStamp - drag.last.timeStamp);
    drag.last = event;
    if (drag.axis === "x") stage.scrollBy(x, 0);
    else scroll(y, event);
  }

  function lift(event: PointerEvent): void {
    const isFlick = drag?.axis === "y" && event.timeStamp - drag.last.timeStamp < REST_MS;
    if (drag && isFlick && !isFullScreen()) coast(drag.speed, event, performance.now());
    drag = undefined;
  }

  // Otherwise the browser sees a flick of its own, and spends the next tap on stopping that.
  stage.addEventListener("touchmove", (event) => event.touches.length === 1 && event.preventDefault(), {
    passive: false,
    signal,
  });
  stage.addEventListener("pointerdown", press, { signal });
  stage.addEventListener("pointermove", move, { signal });
  stage.addEventListener("pointerup", lift, { signal });
}
