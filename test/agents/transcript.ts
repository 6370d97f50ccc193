import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ROOT } from "../support/scratch.js";
import type { ScriptedModel } from "./model.js";
import { typed } from "./programs/typed.mjs";
import type { Site, Subject } from "./subject.js";

/** A transcript's first line. */
interface Heading {
  args?: string[];
  /** By session. */
  spent: ScriptedModel["spent"][];
}

/** What the tap notes. `in` and `out` are pieces, cut anywhere. */
interface Tapped {
  start?: string[];
  session?: string;
  in?: string;
  out?: string;
  file?: string;
  line?: string;
  cue?: true;
}

/** Longer texts are the CLI's own instructions, which no adapter reads. */
const LONGEST_TEXT = 400;

/** Colours and the bounds of frames, which change no text. */
const UNREAD = /\x1b\[([\d;:]*m|\?2026[hl])/g;

export function transcriptOf({ name }: Subject, mode: Site["mode"]) {
  return join(ROOT, "test/fixtures/agents", name, `${mode}.jsonl`);
}

export function headingOf(transcript: string): Heading {
  return JSON.parse(readFileSync(transcript, "utf8").split("\n", 1).join());
}

/** Turns what the tap noted into a transcript that the stand-in can play anywhere. */
export function saveTranscript(subject: Subject, site: Site, root: string, heading: Heading) {
  const tapped: Tapped[] = readFileSync(join(root, "tapped"), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  const lines = sessionsOf(tapped).flatMap((session) => {
    const steps = site.mode === "terminal" ? terminalSteps(session) : structuredSteps(session);
    return abridged(steps, subject).map((step) =>
      JSON.stringify(step)
        .replaceAll(String(session[0]?.session), "<session>")
        // A screen keeps the length of its lines.
        .replaceAll(root, "screen" in step ? "/".padEnd(root.length, "x") : "<root>")
        .replaceAll(basename(root), "x".repeat(basename(root).length))
        .replaceAll(site.modules, "/node_modules")
        .replaceAll(dirname(process.execPath), "/bin")
        .replaceAll(site.url, "http://127.0.0.1"),
    );
  });
  const file = transcriptOf(subject, site.mode);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(
    file,
    `${[JSON.stringify({ recorded: subject.package, ...heading }), ...lines].join("\n")}\n`,
  );
}

function abridged(steps: object[], { abridge }: Subject): object[] {
  return steps.flatMap((step) => {
    const key = ["line", "out"].find((name) => name in step);
    if (!key || !abridge) return [step];
    const kept = abridge(Object(step)[key]);
    return kept ? [{ ...step, [key]: kept }] : [];
  });
}

/** Each session's steps, up to the cue that comes before its end. */
function sessionsOf(tapped: Tapped[]) {
  const sessions: Tapped[][] = [];
  for (const step of tapped) {
    if (step.start) sessions.push([]);
    sessions.at(-1)?.push(step);
  }
  return sessions.map((steps) => steps.slice(0, steps.findLastIndex(({ cue }) => cue) + 1));
}

function structuredSteps(session: Tapped[]): object[] {
  const unfinished = { in: "", out: "" };
  return session.flatMap(({ session: _, ...step }): object[] => {
    const side = step.in === undefined ? "out" : "in";
    if (step[side] === undefined) return [step];
    const lines = (unfinished[side] + step[side]).split("\n");
    unfinished[side] = lines.pop() ?? "";
    return lines.map((line) => (side === "in" ? { in: JSON.parse(line) } : shortened("out", line)));
  });
}

function terminalSteps(session: Tapped[]): object[] {
  const steps: Record<string, unknown>[] = [];
  let lastInput = "";
  for (const { session: _, out, line, ...step } of session) {
    const last = steps.at(-1);
    if (line !== undefined) steps.push({ ...step, ...shortened("line", line) });
    else if (out !== undefined && last?.screen) last.screen += out;
    else if (out !== undefined) steps.push({ screen: out });
    else if (step.in === undefined) {
      steps.push(step);
    } else {
      const keys = typed(step.in);
      // Enter that was pressed again for a slow agent is no part of the story.
      const isRepeat =
        keys === "\r" &&
        lastInput === "\r" &&
        !steps.slice(steps.findLastIndex((one) => one.in)).some((one) => one.file || one.cue);
      if (keys && !isRepeat) steps.push({ in: keys });
      lastInput = keys || lastInput;
    }
  }
  return steps.map((step) => (step.screen ? { screen: String(step.screen).replace(UNREAD, "") } : step));
}

function shortened(key: string, line: string) {
  if (!line.startsWith("{")) return { text: line };
  const cut = (_: string, value: unknown) =>
    typeof value === "string" && value.length > LONGEST_TEXT ? "…" : value;
  return { [key]: JSON.parse(line, cut) };
}
