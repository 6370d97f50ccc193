import { spawn } from "node-pty";
import { plainTerminal } from "../../support/screen.js";
import { timed } from "../frame/measure.js";
import { CLI } from "../frame/project.js";
import type { Scope } from "../frame/scope.js";
import { launchChromium } from "./chromium.js";
import type { Daemon } from "./daemon.js";
import { PATIENCE_MS, SIZE } from "./terminal.js";

const PROMPT = "prompt>";
export const SHELL_SCRIPT = `PS1='${PROMPT} ' exec bash --norc`;

/** Where a person sees a shell. It is at its prompt once it is open. */
export interface Window {
  enter(line: string): Promise<void>;
  /** Presses Ctrl-C while no prompt shows, and gives the milliseconds until one is drawn. */
  interrupt(): Promise<number>;
}

/** A program in a pty. xterm.js parses each read before the next, so the pty is drained at an emulator's pace. */
export async function openPtyWindow(
  scope: Scope,
  [file, ...args]: string[],
  env: Daemon["env"],
): Promise<Window> {
  const terminal = plainTerminal(SIZE.cols, SIZE.rows, 5000);
  const pty = spawn(file, args, { ...SIZE, env, encoding: null });
  const exited = new Promise((resolve) => pty.onExit(resolve));
  scope.onClose(() => {
    pty.kill();
    return exited;
  });

  let onPrompt: (() => void) | undefined;
  function showsPrompt() {
    const { active } = terminal.buffer;
    const row = active.baseY + active.cursorY;
    // A prompt that follows a cut-off flood may start anywhere, and wrap.
    return [row - 1, row]
      .map((index) => active.getLine(index)?.translateToString())
      .join("")
      .includes(PROMPT);
  }
  const prompted = () =>
    new Promise<void>((resolve, reject) => {
      onPrompt = resolve;
      setTimeout(() => reject(new Error("no prompt came")), PATIENCE_MS).unref();
      void exited.then(() => reject(new Error(`${file} ended`)));
    }).finally(() => {
      onPrompt = undefined;
    });
  pty.onData((bytes) => {
    terminal._core.writeSync(bytes);
    if (onPrompt && showsPrompt()) onPrompt();
  });

  await prompted();
  return {
    enter: async (line) => pty.write(`${line}\r`),
    interrupt() {
      if (showsPrompt()) throw new Error("the prompt shows already");
      return timed(() => {
        pty.write("\x03");
        return prompted();
      });
    },
  };
}

export const openAttachWindow = (scope: Scope, daemon: Daemon, id: string) =>
  openPtyWindow(scope, [process.execPath, CLI, "attach", id], daemon.env);

/** Runs in the page. It times from the key's event to the end of the frame that paints the prompt. */
function timeToPrompt(prompt: string) {
  const rows = document.querySelector(".xterm-rows");
  if (rows.textContent.includes(prompt)) throw new Error("the prompt shows already");
  let pressedAt: number;
  const onKey = ({ timeStamp }: KeyboardEvent) => {
    pressedAt = timeStamp;
  };
  addEventListener("keydown", onKey, { capture: true, once: true });
  const ms = new Promise<number>((resolve) => {
    new MutationObserver((_, observer) => {
      if (!rows.textContent.includes(prompt)) return;
      observer.disconnect();
      // xterm.js draws in an animation frame, so the next task comes after that frame's layout and paint.
      setTimeout(() => resolve(performance.now() - pressedAt));
    }).observe(rows, { childList: true, subtree: true });
  });
  return { ms };
}

/** Gives a way to open a session in the console. */
export async function startChromium(scope: Scope) {
  const openPage = await launchChromium(scope);
  return async (scope: Scope, daemon: Daemon, id: string): Promise<Window> => {
    const page = await openPage(scope, `${(await daemon.client.tokens.signInLink()).url}#/sessions/${id}`);
    await page.locator(".xterm-rows", { hasText: PROMPT }).waitFor();
    await page.locator(".xterm-screen").click();
    return {
      async enter(line) {
        await page.keyboard.insertText(line);
        await page.keyboard.press("Enter");
      },
      async interrupt() {
        await page.keyboard.down("Control");
        const timing = await page.evaluateHandle(timeToPrompt, PROMPT);
        await page.keyboard.press("c");
        await page.keyboard.up("Control");
        return timing.evaluate(({ ms }) => ms);
      },
    };
  };
}
