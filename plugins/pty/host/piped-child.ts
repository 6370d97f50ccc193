import { spawn } from "node:child_process";
import type { Spawn } from "./child.js";

/** After the exit, how long to read on from pipes that a background job keeps open. */
const LINGER_MS = 250;
const MOST_HELD = 1024 * 1024;
const NEWLINE = 0x0a;

/** Runs a program with no terminal. Its standard error joins its output between lines, never inside one. */
export const spawnOnPipes: Spawn = ({ command: [file = "", ...args], cwd, env }, listener) => {
  const child = spawn(file, args, { cwd, env, detached: true });
  child.on("error", (error) => console.error(`could not run ${file}:`, error));
  if (child.pid === undefined) throw new Error(`could not run ${file}`);
  const { stdin, stdout, stderr } = child;
  let held = Buffer.alloc(0);
  let isMidLine = false;
  let linger: NodeJS.Timeout | undefined;

  function flushErrors(): void {
    if (held.length > 0) listener.output(held);
    held = Buffer.alloc(0);
  }
  stdout.on("data", (bytes: Buffer) => {
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      listener.output(bytes.subarray(0, end));
      flushErrors();
    }
    isMidLine = end < bytes.length;
    if (isMidLine) listener.output(bytes.subarray(end));
  });
  stderr.on("data", (bytes: Buffer) => {
    held = Buffer.concat([held, bytes]);
    if (!isMidLine || held.length > MOST_HELD) flushErrors();
  });
  // A write's own callback hears of a program that has closed its input.
  stdin.on("error", () => stdin.destroy());

  function setReading(isOn: boolean): void {
    for (const stream of [stdout, stderr]) {
      if (isOn || linger) stream.resume();
      else stream.pause();
    }
  }
  child.on("exit", () => {
    linger = setTimeout(
      () => setImmediate(() => [stdout, stderr].map((stream) => stream.destroy())),
      LINGER_MS,
    );
    setReading(true);
  });
  child.on("close", (code, signal) => {
    clearTimeout(linger);
    flushErrors();
    listener.exited(code, signal);
  });

  return {
    pid: child.pid,
    write: (bytes, done) => void stdin.write(bytes, () => done()),
    resize() {},
    setReading,
  };
};
