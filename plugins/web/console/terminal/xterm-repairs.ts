import type { IFunctionIdentifier, Terminal } from "@xterm/xterm";

/** All that the console uses of xterm.js's insides. */
interface Core {
  readonly screenElement: HTMLElement;
  readonly _viewport: { _sync(): void; scrollToLine(line: number, atOnce: boolean): void };
  /** A public handler gets a copy of the parameters, and so cannot change them. */
  registerCsiHandler(id: IFunctionIdentifier, handler: (given: { params: Int32Array }) => boolean): unknown;
}

const coreOf = (terminal: Terminal): Core => Reflect.get(terminal, "_core");

/** xterm.js keeps its scroll position in pixels, and cannot be scrolled rightly after its rows change in height. */
export function rescrollOnNewFont(terminal: Terminal): void {
  const { screenElement, _viewport } = coreOf(terminal);
  let height = screenElement.style.height;
  terminal.onRender(() => {
    if (height === screenElement.style.height) return;
    height = screenElement.style.height;
    _viewport._sync();
    _viewport.scrollToLine(terminal.buffer.active.viewportY, true);
  });
}

/** Keeps a few bytes of output from freezing the page, or from stopping the emulator. The daemon's does the same. */
export function guardParser(terminal: Terminal): void {
  const core = coreOf(terminal);
  // Each of these repeats as often as it is told to.
  for (const final of "STLMIZb") {
    core.registerCsiHandler({ final }, ({ params }) => {
      const most = final === "b" ? 10 * terminal.cols : Math.max(terminal.cols, terminal.rows);
      params[0] = Math.min(params[0] ?? 0, most);
      return false;
    });
  }
  // Erasing up to the very last cell throws, where erasing all does not.
  for (const id of [{ final: "J" }, { prefix: "?", final: "J" }]) {
    core.registerCsiHandler(id, ({ params }) => {
      const { cursorX, cursorY } = terminal.buffer.active;
      if (params[0] === 1 && cursorX + 1 >= terminal.cols && cursorY + 1 === terminal.rows) params[0] = 2;
      return false;
    });
  }
}
