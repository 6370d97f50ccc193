import type { Terminal } from "@xterm/headless";

type Params = (number | number[])[];
type BufferType = "normal" | "alternate";

const DEEPEST_STACK = 16;

/** State that viewers' terminals keep, and that xterm.js ignores or does not show. */
export class ExtraModes {
  title = "";
  #cursorShape = 0;
  #modifyOtherKeys = 0;
  /** The kitty keyboard protocol keeps a stack of flags for each buffer. */
  #keyboard: Record<BufferType, number[]> = { normal: [], alternate: [] };

  constructor(terminal: Terminal) {
    const stack = (): number[] => this.#keyboard[terminal.buffer.active.type];
    const watch = (
      id: { prefix?: string; intermediates?: string; final: string },
      see: (...p: number[]) => void,
    ): void => {
      terminal.parser.registerCsiHandler(id, (params: Params) => {
        see(...params.filter((param) => typeof param === "number"));
        return false;
      });
    };

    terminal.onTitleChange((title) => {
      this.title = title.slice(0, 1024);
    });
    watch({ intermediates: " ", final: "q" }, (shape = 0) => {
      this.#cursorShape = shape;
    });
    watch({ prefix: ">", final: "m" }, (resource, level = 0) => {
      if (resource === 4) this.#modifyOtherKeys = level;
    });
    watch({ prefix: ">", final: "u" }, (flags = 0) => {
      if (stack().push(flags) > DEEPEST_STACK) stack().shift();
    });
    watch({ prefix: "<", final: "u" }, (count = 1) => stack().splice(-Math.max(count, 1)));
    watch({ prefix: "=", final: "u" }, (flags = 0, how = 1) => {
      const current = stack().pop() ?? 0;
      stack().push(how === 2 ? current | flags : how === 3 ? current & ~flags : flags);
    });
    terminal.parser.registerEscHandler({ final: "c" }, () => {
      this.#cursorShape = 0;
      this.#modifyOtherKeys = 0;
      this.#keyboard = { normal: [], alternate: [] };
      return false;
    });
  }

  /** Restores one buffer's keyboard flags. That buffer must be the active one. */
  restoreKeyboard(buffer: BufferType): string {
    return this.#keyboard[buffer].map((flags) => `\x1b[>${flags}u`).join("");
  }

  /** Restores what the buffers share. */
  restore(): string {
    return [
      this.title && `\x1b]2;${this.title}\x07`,
      this.#cursorShape ? `\x1b[${this.#cursorShape} q` : "",
      this.#modifyOtherKeys ? `\x1b[>4;${this.#modifyOtherKeys}m` : "",
    ].join("");
  }
}
