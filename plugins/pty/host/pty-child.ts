import { closeSync, constants, openSync, readSync } from "node:fs";
import type { SocketConstructorOpts } from "node:net";
import { constants as os } from "node:os";
import { ReadStream } from "node:tty";
import type { Program } from "../protocol.js";
import { type Binding, loadBinding } from "./binding.js";
import { errnoOf, type Spawn } from "./child.js";
import { PtyWriter } from "./pty-writer.js";

/** A background job may go on printing after the exit; a pty itself holds far less than this. */
const MOST_DRAINED = 1024 * 1024;
/** For the user and the group. */
const SAME_ID = -1;
const LIMITS_HINT =
  "The system may be at its limit on terminals (kernel.pty.max on Linux, kern.tty.ptmx_max on macOS), processes or open files.";

const { binding, helper } = loadBinding();
const buffer = Buffer.allocUnsafe(64 * 1024);

function signalName(number: number): string {
  return Object.entries(os.signals).find(([, value]) => value === number)?.[0] ?? `SIG${number}`;
}

/** Reads what the pty holds now. Once it is hung up, Linux gives EIO, and macOS the end of the file. */
function drain(fd: number, output: (bytes: Buffer) => void): void {
  try {
    for (let total = 0, length = 1; length > 0 && total < MOST_DRAINED; total += length) {
      length = readSync(fd, buffer);
      if (length > 0) output(buffer.subarray(0, length));
    }
  } catch (error) {
    if (errnoOf(error) !== "EAGAIN" && errnoOf(error) !== "EIO") throw error;
  }
}

/**
 * With the program's side held open, the pty never reports a hang-up. A program that closes its standard
 * streams just before it exits, as `cat` does, would otherwise be ended by SIGHUP and lose its status.
 */
function holdOpen(path: string): () => void {
  try {
    const fd = openSync(path, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK);
    return () => closeSync(fd);
  } catch (error) {
    console.error(`could not hold ${path} open:`, error);
    return () => undefined;
  }
}

function fork(
  { command: [file = "", ...args], cwd, env, cols, rows }: Program,
  onExit: (code: number, signal: number) => void,
): ReturnType<Binding["fork"]> {
  const pairs = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  try {
    return binding.fork(file, args, pairs, cwd, cols, rows, SAME_ID, SAME_ID, true, helper, onExit);
  } catch (cause) {
    throw new Error(`no terminal could be opened (${Object(cause).message}). ${LIMITS_HINT}`, { cause });
  }
}

export const spawnInPty: Spawn = (program, listener) => {
  const { fd, pid, pty } = fork(program, (code, signal) => {
    writer.close();
    if (!reader.destroyed) drain(fd, listener.output);
    reader.destroy();
    letGo();
    listener.exited(signal ? null : code, signal ? signalName(signal) : null);
  });

  const letGo = holdOpen(pty);
  const writer = new PtyWriter(fd);
  // With `onread` the stream keeps no bytes of its own, so draining the descriptor misses none.
  const options: SocketConstructorOpts & { onread: object } = {
    allowHalfOpen: true,
    onread: { buffer, callback: (length: number) => listener.output(buffer.subarray(0, length)) },
  };
  const reader = new ReadStream(fd, options);
  reader.on("error", () => writer.close()).resume();

  return {
    pid,
    write: (bytes, done) => (reader.destroyed ? done() : writer.write(bytes, done)),
    resize(width, height) {
      if (!reader.destroyed) binding.resize(fd, width, height, 0, 0);
    },
    setReading(isOn) {
      if (isOn) reader.resume();
      else reader.pause();
    },
  };
};
