import unicode11 from "@xterm/addon-unicode11";
import headless from "@xterm/headless";

/** A plain xterm.js, as a viewer would have. */
export function plainTerminal(cols: number, rows: number, scrollback = 10_000) {
  const terminal = new headless.Terminal({ cols, rows, scrollback, allowProposedApi: true, logLevel: "off" });
  terminal.loadAddon(new unicode11.Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  return terminal;
}

export type PlainTerminal = ReturnType<typeof plainTerminal>;

export function written(terminal: PlainTerminal, data: string | Uint8Array = "") {
  return new Promise<void>((resolve) => terminal.write(data, resolve));
}

export function textOf(terminal: PlainTerminal, { history = false } = {}) {
  const { active } = terminal.buffer;
  const lines = [];
  for (let y = history ? 0 : active.baseY; y < active.baseY + terminal.rows; y++) {
    lines.push(active.getLine(y)?.translateToString(true, 0, terminal.cols).trimEnd());
  }
  return lines.join("\n").trimEnd();
}
