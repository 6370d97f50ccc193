import type { IFunctionIdentifier, Terminal } from "@xterm/xterm";

/** xterm.js's own parser. Its public handlers get a copy of the parameters, and so cannot change them. */
interface Core {
  registerCsiHandler(id: IFunctionIdentifier, handler: (given: { params: Int32Array }) => boolean): unknown;
}

/** Keeps a few bytes of output from freezing the page, or from stopping the emulator. The daemon's does the same. */
export function guardParser(terminal: Terminal): void {
  const core: Core = Reflect.get(terminal, "_core");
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
