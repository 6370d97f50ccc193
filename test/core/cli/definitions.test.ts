import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { describe, expect, test } from "vitest";
import { buildProgram } from "../../../core/cli/program.js";
import { newUser } from "../../support/cli.js";
import { ROOT } from "../../support/scratch.js";
import { pathOf, withInner } from "../../surface/inputs.js";

const COMMANDS = withInner(buildProgram());

function helpOf(command: Command) {
  let text = "";
  const writeOut = (part: string) => {
    text += part;
  };
  command.configureOutput({ writeOut, getOutHelpWidth: () => 80 }).outputHelp();
  return text;
}

/** The arguments of the last `agentd` in a line of shell text, as a shell splits them. */
function argumentsIn(line: string) {
  const [, text] = /.*\bagentd ((?:"[^"$`]*"|'[^']*'|[^"'$`#|&;<>()])*)/.exec(line);
  return execFileSync("sh", ["-fc", `printf '%s\\0' ${text}`], { encoding: "utf8" })
    .split("\0")
    .slice(0, -1);
}

/** The command that a line reaches, or why it is refused. Nothing is run. */
function outcomeOf(line: string) {
  const program = buildProgram();
  let outcome = "agentd";
  for (const command of withInner(program)) {
    command.exitOverride().configureOutput({ writeOut() {}, writeErr() {} });
    const reach = () => {
      outcome = pathOf(command);
    };
    if (command.commands.length === 0) command.action(reach);
  }
  try {
    program.parse(argumentsIn(line), { from: "user" });
  } catch (error) {
    if (error.exitCode !== 0) return error.message;
  }
  return outcome;
}

describe("the help", () => {
  test.each(COMMANDS.map((command) => [pathOf(command), command]))(
    "of %s has examples that it accepts",
    (path, command) => {
      const examples = /\nExamples:\n(.*)$/s.exec(helpOf(command))?.[1].trim().split("\n") ?? [];
      expect(examples).not.toEqual([]);
      for (const example of examples)
        expect(outcomeOf(example), example).toMatch(new RegExp(`^${path}( |$)`));
    },
  );

  test("lists every command in a group, each on one line of 80 columns", () => {
    const [program] = COMMANDS;
    const lines = helpOf(program).split("\n");
    expect(lines).not.toContain("Commands:");
    expect(lines.filter((line) => line.length > 80 || line.startsWith("   "))).toEqual([]);
  });
});

test("the commands in the manual's shell examples are accepted", () => {
  const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)];
  const lines = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) => [...readFileSync(join(ROOT, page), "utf8").matchAll(/```(?:sh|console)\n(.*?)```/gs)])
    .flatMap(([, block]) => block.replaceAll("\\\n", " ").split("\n"))
    .map((line) => line.replace(/\s+#.*/, ""))
    .filter((line) => /^(\$ )?(npx )?agentd [a-z][^$`]*$/.test(line));
  expect(lines.length).toBeGreaterThan(20);
  expect(
    lines.map((line) => [line, outcomeOf(line)]).filter(([, outcome]) => !/^agentd/.test(outcome)),
  ).toEqual([]);
});

test("an option has the same short form in every command, and every time takes a unit", () => {
  const options = COMMANDS.flatMap((command) => command.options);
  const differing = options.filter(({ long, short }) =>
    options.some((other) => other.long === long && other.short !== short),
  );
  expect(differing.map(({ flags }) => flags)).toEqual([]);
  const times = options.filter(({ flags }) => /<time>|timeout|lifetime|ttl/.test(flags));
  expect(new Set(times.map((option) => option.parseArg("2m", undefined)))).toEqual(new Set([120]));
});

test.each([
  ["lss", /unknown command 'lss'\n {2}Did you mean ls\?/],
  ["list", /unknown command 'list'\n {2}Did you mean ls\?/],
  ["--json ls", /Options go after the command/],
  ["stop web", /agentd kill SESSION/],
  ["exec", /missing required argument 'session'\n.*Examples:\n {2}agentd exec app/s],
])("the slip `agentd %s` is answered with what was meant", async (line, answer) => {
  expect(await newUser().agentd(line.split(" "))).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(answer),
  });
});
