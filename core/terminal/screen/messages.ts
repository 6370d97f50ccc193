import type { Size } from "../../api/size.js";
import type { ScreenText } from "../../api/terminal.js";
import type { InputState, Snapshot, TextOptions } from "../emulator/emulator.js";

/** What can be asked of a screen, and what comes back. */
export interface Questions {
  text: { options: TextOptions; answer: ScreenText };
  snapshot: { options: { scrollback: number }; answer: Snapshot };
  checkpoint: { options: undefined; answer: Snapshot };
  inputState: { options: undefined; answer: InputState };
}

export type Question = {
  [Kind in keyof Questions]: { kind: Kind; options: Questions[Kind]["options"] };
}[keyof Questions];

/** To the worker, about one screen. It handles them in order, so an answer covers all earlier output. */
export type ToWorker = { screen: number } & (
  | { type: "open"; size: Size; scrollback: number }
  | { type: "write"; bytes: Uint8Array<ArrayBuffer>; answerQueries: boolean }
  | { type: "resize"; size: Size }
  | { type: "ask"; request: number; question: Question }
  | { type: "close" }
);

export type FromWorker =
  | { type: "parsed"; screen: number; bytes: number; replies: string }
  | { type: "answer"; request: number; answer: unknown }
  | { type: "fault"; screen: number; request?: number; message: string };
