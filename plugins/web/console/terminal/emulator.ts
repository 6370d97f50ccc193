import { effect } from "@preact/signals";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { WebLinksAddon } from "@xterm/addon-web-links";
import { WebglAddon } from "@xterm/addon-webgl";
import { type ITerminalOptions, Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import type { Size } from "agentd/client";
import { preferences, theme } from "../state/preferences.js";
import { linksOf } from "./links.js";
import { PALETTES } from "./palette.js";
import { guardParser, rescrollOnNewFont } from "./xterm-repairs.js";
import "./emulator.css";

interface EmulatorOptions {
  /** xterm.js options that hold whatever the preferences say. */
  readonly fixed?: ITerminalOptions;
  /** Turn it off where many are shown: a browser keeps about 16 WebGL contexts, and drops the oldest. */
  readonly webgl?: boolean;
}

function preferred(): ITerminalOptions {
  const { fontFamily, fontSize, cursorStyle, cursorBlink, scrollback, screenReader } = preferences.value;
  const own = getComputedStyle(document.documentElement).getPropertyValue("--mono");
  return {
    fontFamily: fontFamily.trim() ? `${fontFamily}, ${own}` : own,
    fontSize,
    cursorStyle,
    cursorBlink: cursorBlink && !matchMedia("(prefers-reduced-motion: reduce)").matches,
    scrollback,
    screenReaderMode: screenReader,
    theme: PALETTES[theme.value],
    // Programs are told that the background is black, and choose their colours for that.
    minimumContrastRatio: theme.value === "light" ? 4.5 : 3,
  };
}

/** Without WebGL, or once its context is lost, xterm.js draws with the DOM. */
function drawWithWebgl(terminal: Terminal): void {
  try {
    const addon = new WebglAddon();
    terminal.loadAddon(addon);
    addon.onContextLoss(() => addon.dispose());
    // A context counts against the browser's limit until it is collected, unless it is given up.
    const canvases = [...(terminal.element?.querySelectorAll("canvas") ?? [])];
    onDispose(terminal, () => {
      for (const canvas of canvases)
        canvas.getContext("webgl2")?.getExtension("WEBGL_lose_context")?.loseContext();
    });
  } catch (error) {
    console.info("The terminal is drawn without WebGL:", error);
  }
}

function onDispose(terminal: Terminal, dispose: () => void): void {
  terminal.loadAddon({ activate: () => undefined, dispose });
}

/** An xterm.js that is not drawn yet, and reads output as the daemon's emulator does. */
export function newEmulator(options: ITerminalOptions & Partial<Size>): Terminal {
  const terminal = new Terminal({ ...options, allowProposedApi: true });
  guardParser(terminal);
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  return terminal;
}

/**
 * An xterm.js in `parent` that follows the preferences and the theme, until its `dispose`.
 * This module is large, so reach it by `import()`. Output cannot touch the clipboard: nothing handles OSC 52.
 */
export function openEmulator(parent: HTMLElement, { fixed, webgl = true }: EmulatorOptions = {}): Terminal {
  const terminal = newEmulator({ lineHeight: 1.15, macOptionClickForcesSelection: true });
  onDispose(
    terminal,
    effect(() => {
      terminal.options = { ...preferred(), ...fixed };
    }),
  );
  const links = linksOf(terminal);
  terminal.options.linkHandler = links;
  terminal.loadAddon(new WebLinksAddon(links.activate, links));
  terminal.open(parent);
  rescrollOnNewFont(terminal);
  if (webgl) drawWithWebgl(terminal);
  return terminal;
}
