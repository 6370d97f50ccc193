import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { instanceIdIn, StateFiles, z } from "agentd/plugin";
import { expect, test, vi } from "vitest";
import { scratch } from "../../support/scratch.js";

const schema = z.object({ version: z.literal(1), text: z.string() });

function filesIn(folder: string) {
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  return { files: new StateFiles(folder, schema, log), log };
}

test("state files are private, stay in their folder whatever the key, and are there for the next daemon", () => {
  const folder = join(scratch(), "notes");
  const { files } = filesIn(folder);
  expect([files.keys(), files.read("none")]).toEqual([[], undefined]);
  for (const text of ["first", "second"]) files.write("../a b", { version: 1, text });
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600]);

  const next = filesIn(folder).files;
  expect([next.keys(), next.values()]).toEqual([["../a b"], [{ version: 1, text: "second" }]]);
  for (const key of ["../a b", "none"]) next.remove(key);
  expect(readdirSync(folder)).toEqual([]);
});

test("a state file that is damaged or from a later release is logged and left, and hides no other", () => {
  const folder = scratch({
    "cut.json": "",
    "later.json": '{"version":2}',
    "100%.json": "",
    "half.json.new": "{",
    "sound.json": '{"version":1,"text":"kept"}',
  });
  const { files, log } = filesIn(folder);
  expect(files.values()).toEqual([{ version: 1, text: "kept" }]);
  expect(log.warn).toHaveBeenCalledTimes(2);
  expect(readdirSync(folder)).toHaveLength(5);
});

test("an instance's id is its own, lasts, and is never empty", () => {
  const [one, other] = [scratch(), scratch()];
  writeFileSync(join(other, "owner"), "");
  const ids = [one, other].map(instanceIdIn);
  expect([one, other].map(instanceIdIn)).toEqual(ids);
  expect(new Set([...ids, ""]).size).toBe(3);
});
