import { openEmulator } from "../terminal/emulator.js";
import { Feed } from "../terminal/feed.js";
import { rowHeightOf, rowsInUse, screenOf } from "../terminal/layout.js";

/** Below this nothing can be made out, so a wider screen is cut off on the right. */
const SMALLEST_SCALE = 0.55;

/** Shows a session in `stage`, read-only and scaled. It is drawn with the DOM, as WebGL contexts are few. */
export function watchIn(stage: HTMLElement, id: string): { feed: Feed; close(): void } {
  const terminal = openEmulator(stage, {
    webgl: false,
    fixed: { disableStdin: true, scrollback: 0, cursorBlink: false, screenReaderMode: false, fontSize: 12 },
  });
  const screen = screenOf(terminal);

  /** To the tile's width. Of a screen that is then too tall, the last rows in use show. */
  function place(): void {
    if (!screen || !terminal.element) return;
    const scale = Math.min(1, Math.max(SMALLEST_SCALE, stage.clientWidth / screen.offsetWidth));
    const rowHeight = rowHeightOf(terminal) * scale;
    const hidden = Math.max(0, rowsInUse(terminal) - Math.floor(stage.clientHeight / rowHeight));
    terminal.element.style.transform = `translateY(${-hidden * rowHeight}px) scale(${scale})`;
  }
  terminal.onRender(place);
  const observer = new ResizeObserver(place);
  observer.observe(stage);
  const feed = new Feed(id, terminal, { joinAs: () => ({ readonly: true, scrollback: 0 }), onSize: place });
  return {
    feed,
    close() {
      observer.disconnect();
      feed.close();
      terminal.dispose();
    },
  };
}
