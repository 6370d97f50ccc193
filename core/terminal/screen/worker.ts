/** The thread that holds every emulator, so that parsing never delays the relay. */

import { MessageChannel, parentPort } from "node:worker_threads";
import { messageOf } from "../../api/errors.js";
import { FastEmulator } from "../emulator/fast-emulator.js";
import type { FromWorker, Question, ToWorker } from "./messages.js";
import { Settling } from "./settling.js";

const emulators = new Map<number, FastEmulator>();
const settling = new Settling();
const post = (message: FromWorker): void => parentPort?.postMessage(message);

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/** Left to the collector, spent output piles up to 64 MB. A buffer that is sent to a closed port is freed at once. */
function free({ buffer }: Uint8Array): void {
  if (buffer instanceof ArrayBuffer) nowhere.postMessage(undefined, [buffer]);
}

function answer(emulator: FastEmulator, { kind, options }: Question): unknown {
  switch (kind) {
    case "text":
      return emulator.text(options);
    case "snapshot":
      return emulator.snapshot(options.scrollback);
    case "checkpoint":
      return emulator.checkpoint();
    case "inputState":
      return emulator.inputState();
  }
}

function handle(message: ToWorker): void {
  const { screen } = message;
  if (message.type === "open")
    emulators.set(screen, new FastEmulator(message.size, message.scrollback, free));
  const emulator = emulators.get(screen);
  if (!emulator) throw new Error("the screen is not open");
  if (message.type === "write" || message.type === "resize") settling.changed(emulator);

  if (message.type === "write") {
    const { length } = message.bytes;
    let replies = "";
    try {
      replies = emulator.write(message.bytes);
    } finally {
      post({
        type: "parsed",
        screen,
        bytes: length,
        replies: message.answerQueries ? replies : "",
      });
    }
  } else if (message.type === "resize") {
    emulator.resize(message.size);
  } else if (message.type === "ask") {
    post({ type: "answer", request: message.request, answer: answer(emulator, message.question) });
  } else if (message.type === "close") {
    emulator.dispose();
    emulators.delete(screen);
    settling.forget(emulator);
  }
}

parentPort?.on("message", (message: ToWorker) => {
  try {
    handle(message);
  } catch (error) {
    const request = message.type === "ask" ? message.request : undefined;
    post({ type: "fault", screen: message.screen, request, message: messageOf(error) });
  }
});
