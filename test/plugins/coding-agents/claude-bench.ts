import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentEvent, AgentMode, AgentScreen, DriverContext, Json } from "agentd/plugin";
import { onTestFinished } from "vitest";
import { claude } from "../../../plugins/coding-agents/claude/index.js";
import { spoolPath } from "../../../plugins/coding-agents/terminal/index.js";
import { scratch } from "../../support/scratch.js";

export const RULE = "─".repeat(60);
export const DASHES = "╌".repeat(60);

/** The screens here are cut down from those of Claude Code 2.1. */
export function screenOf(lines: string[], more: Partial<AgentScreen> = {}): AgentScreen {
  const y = lines.findLastIndex((line) => /^[❯!]/.test(line));
  const cursor = { x: lines[y]?.length ?? 0, y, visible: true };
  return {
    text: lines.join("\n"),
    title: "✳ Claude Code",
    cursor,
    cols: 60,
    rows: 30,
    bracketedPaste: true,
    ...more,
  };
}

export const input = (draft = "") => screenOf([RULE, `❯ ${draft}`, RULE, "  ? for shortcuts"]);
export const working = () => screenOf(["✶ Perusing…", RULE, "❯ ", RULE], { title: "◐ Claude Code" });

export function dialog(heading: string, subject: string[], question = "Do you want to proceed?") {
  const options = [
    " ❯ 1. Yes",
    "   2. Yes, and don't ask again",
    "   3. No",
    "",
    " tab to amend · esc to cancel",
  ];
  return [RULE, ` ${heading}`, DASHES, ...subject, DASHES, "", ` ${question}`, ...options];
}

/** The adapter's driver with the test in Claude Code's place, for what the real one does too rarely to record. */
export function bench(mode: AgentMode, saved?: Json, folder = scratch()) {
  const transcript = join(folder, "conversation.jsonl");
  const ignore = () => {};
  const made = {
    folder,
    transcript,
    screen: input(),
    events: [] as AgentEvent[],
    written: [] as string[],
    /** Plays Claude Code's answer to each write. */
    onWrite: (_text: string) => {},
    of: (type: AgentEvent["type"]) => made.events.filter((event) => event.type === type),
    show(screen: AgentScreen) {
      made.screen = screen;
      driver?.changed?.();
    },
    hook(name: string | undefined, fields: object = {}) {
      const line = { hook_event_name: name, session_id: "c1", transcript_path: transcript, ...fields };
      appendFileSync(spoolPath(folder), `${JSON.stringify(line)}\n`);
    },
    row: (row: object) => appendFileSync(transcript, `${JSON.stringify(row)}\n`),
  };
  const context: DriverContext = {
    id: "session",
    cwd: folder,
    args: [],
    resumes: undefined,
    folder,
    saved,
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    signal: new AbortController().signal,
    report: (...events) => void made.events.push(...events),
    async write(text) {
      made.written.push(text);
      made.onWrite(text);
    },
    screen: async () => made.screen,
  };
  const driver = claude[mode]?.drive(context);
  if (!driver) throw new Error(`no ${mode} mode`);
  onTestFinished(() => driver.close?.(false));
  const send = async (text: string, signal = context.signal) =>
    driver.send({ id: "m1", text, from: "owner", fromSession: undefined }, signal);
  return Object.assign(made, { driver, send });
}
