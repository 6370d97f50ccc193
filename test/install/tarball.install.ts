import { execa } from "execa";
import { expect, inject, test } from "vitest";

const tarball = inject("tarball");
const run = execa({ preferLocal: true });

test("publint has no warning", async () => {
  await run`publint run ${tarball} --strict`;
});

test("attw finds the types of every entry point", async () => {
  await run`attw ${tarball} --profile esm-only --no-definitely-typed`;
});

test("it holds the build, the manual and the examples, and nothing else", async () => {
  const files = (await run`tar -tzf ${tarball}`).stdout.split("\n");
  const expected =
    /^package\/(package\.json|README\.md|LICENSE|(docs|config\/examples|node_modules\/uqr)\/.+|dist\/(.+\.(js|d\.ts)|plugins\/web\/built\/.+))$/;
  expect(files.filter((file) => !expected.test(file))).toEqual([]);
});

test("it has the licences of the libraries that are built into it", async () => {
  const { stdout } = await run`tar -xzOf ${tarball} package/dist`;
  expect(stdout.match(/^\/\*! This file includes commander\.\s+.*\s+Copyright/m)).not.toBeNull();
  expect(stdout.match(/^## @xterm\/xterm .*\s+Copyright/m)).not.toBeNull();
});
