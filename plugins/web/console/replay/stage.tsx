import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { openEmulator } from "../terminal/emulator.js";
import type { Cast } from "./cast.js";
import { Projector } from "./projector.js";

/** About a cell's size, for each pixel of the font's. */
const CELL = { width: 0.61, height: 1.36 };
const FONT = { least: 10, most: 18 };

/** The recorded screen after `count` events, as large as fits. The font does most of that, to stay sharp. */
export function Stage({ cast, count }: { cast: Cast; count: number }): VNode {
  const stage = useRef<HTMLDivElement>(null);
  const screen = useRef<HTMLDivElement>(null);
  const [projector, setProjector] = useState<Projector>();
  useLayoutEffect(() => {
    const [outer, inner] = [stage.current, screen.current];
    if (!outer || !inner) return;
    const fontSize = signal(FONT.least);
    const terminal = openEmulator(inner, {
      fixed: {
        disableStdin: true,
        cursorBlink: false,
        cursorInactiveStyle: "block",
        scrollback: 0,
        logLevel: "off",
        get fontSize() {
          return fontSize.value;
        },
      },
    });
    // The keys are the player's.
    terminal.attachCustomKeyEventHandler(() => false);
    terminal.attachCustomWheelEventHandler(() => false);
    terminal.textarea?.setAttribute("tabindex", "-1");
    terminal.textarea?.setAttribute("inputmode", "none");
    terminal.textarea?.setAttribute("aria-label", "The recorded screen");
    let frame = 0;
    const observer = new ResizeObserver(() => {
      const { clientWidth: width, clientHeight: height } = outer;
      inner.style.scale = String(Math.min(1, width / inner.offsetWidth, height / inner.offsetHeight));
      const fits = Math.min(width / terminal.cols / CELL.width, height / terminal.rows / CELL.height);
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => {
        fontSize.value = Math.max(FONT.least, Math.min(FONT.most, Math.floor(fits)));
      });
    });
    observer.observe(outer);
    observer.observe(inner);
    const made = new Projector(terminal, cast);
    setProjector(made);
    return () => {
      cancelAnimationFrame(frame);
      observer.disconnect();
      made.dispose();
      terminal.dispose();
    };
  }, [cast]);
  useEffect(() => void projector?.show(count), [projector, count]);

  const isSeeking = projector?.isSeeking.value;
  return (
    <div ref={stage} class="replay-stage" aria-busy={isSeeking}>
      <div ref={screen} class="replay-screen" />
      {isSeeking && (
        <div class="card replay-seeking" role="status">
          <span class="spinner" /> Seeking…
        </div>
      )}
    </div>
  );
}
