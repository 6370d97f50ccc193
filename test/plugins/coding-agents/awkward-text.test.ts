import { expect, test } from "vitest";
import { ClaudeReader } from "../../../plugins/coding-agents/claude/reader.js";
import { unwrapped } from "../../../plugins/coding-agents/codex/commands.js";
import { permissionIn } from "../../../plugins/coding-agents/gemini/permission-dialog.js";

// A model chooses this text, and the daemon has one thread. A search that backtracks would not end within the test's time.

const printed = (content: string) =>
  new ClaudeReader(undefined).transcript({ type: "system", subtype: "local_command", content });

test("Claude Code's tags are read, however many are left open", () => {
  expect(printed("<local-command-stdout>\x1b[1mdone\x1b[0m</local-command-stdout>")).toEqual([
    { type: "text", text: "done" },
  ]);
  expect(printed("<local-command-stdout>".repeat(500_000))).toEqual([]);
});

test("what a slash command printed loses its sequences, however long an unfinished one is", () => {
  const [{ text }] = printed(
    `<local-command-stdout>\x1b]${";?".repeat(500_000)}é</local-command-stdout>`,
  ).map(Object);
  expect(text.at(-1)).toBe("é");
});

test("a command of Codex's is unwrapped, or left as it is if its quotes do not close", () => {
  expect(unwrapped(`bash -lc 'echo '"\\$a"`)).toBe("echo $a");
  const unclosed = `bash -lc "${'\\"'.repeat(500_000)}`;
  expect(unwrapped(unclosed) === unclosed).toBe(true);
});

test.each([
  ["src/a.ts", "src/a.ts", true],
  ["src/a.ts", "src/a_ts", false],
  ["src/.../a.ts", "src/deep/down/a.ts", true],
  ["src/.../a.ts", "lib/src/deep/a.ts", false],
  ["src/.../a.ts", "src/a.ts", false],
  ["s...d...n/a.ts", "src/deep/down/a.ts", true],
  ["s...x...n/a.ts", "src/deep/down/a.ts", false],
  [`${"a...".repeat(20)}b`, "a".repeat(200), false],
])("Gemini's dialog for the file %s is about %s: %s", (shown, path, isAbout) => {
  const dialog = permissionIn([`? WriteFile Writing to ${shown}`, "● 1. Allow once"], "/w");
  expect(dialog.isAbout({ kind: "edit", paths: [`/w/${path}`] })).toBe(isAbout);
});
