import { type Arguments, hasOption, parseArguments, valuesOf } from "../arguments.js";
import type { Call } from "../call.js";
import { moderate, RUNS_FETCHED } from "../finding.js";
import { rateInlineCode } from "../languages/inline-code.js";
import { nameOf } from "../program-name.js";
import { listOf, type Word } from "../word.js";
import type { Behaviour, Entry } from "./program.js";
import { isStandardInput } from "./shells.js";
import { byTaskName } from "./unlisted.js";

/** Scripts that are a program of their own, so that its rules apply. */
const PROGRAM_SCRIPTS = new Set(["agentd", "manage.py", "artisan"]);

function runScript(call: Call, script: Word, rest: readonly Word[]): void {
  call.note(moderate("runs a script"));
  if (call.contentOf(script)?.isFetched || /^https?:/.test(script.text)) {
    call.note(RUNS_FETCHED);
  }
  if (PROGRAM_SCRIPTS.has(nameOf(script.text))) call.run([script, ...rest]);
  else byTaskName(call, parseArguments(rest.slice(0, 1), new Set()));
}

/** `inline` names the options whose value is code, and `others` the rest that take a value. */
function interpreter(inline: string, others: string, versionFlags = "-v"): Behaviour {
  const valued = `${inline} ${others}`;
  const rule = (call: Call, args: Arguments): void => {
    const { words, operands } = args;
    const [script] = operands;
    if (words.length === 1 && hasOption(args, ...listOf(versionFlags))) return;
    const moduleAt = words.slice(0, script?.index).findIndex(({ text }) => text === "-m");
    const own = parseArguments(
      words.slice(0, moduleAt < 0 ? script?.index : moduleAt),
      new Set(listOf(valued)),
    );
    const code = valuesOf(own, ...listOf(inline));
    for (const each of code) rateInlineCode(call, each);
    // With `-n`, a file that is edited in place keeps only what the code prints.
    const printsNothing = hasOption(own, "-n") && !code.some(({ text }) => /print|say|puts/.test(text));
    const edit = printsNothing ? "empty" : "write";
    if (code.length > 0) call.touch(hasOption(own, "-i") ? edit : "use", operands);
    else if (moduleAt >= 0) {
      if (!/^(json\.tool|pip)$/.test(words[moduleAt + 1]?.text ?? "")) call.note(moderate("runs a module"));
      call.run(words.slice(moduleAt + 1));
    } else if (script && !isStandardInput(script)) runScript(call, script, words.slice(script.index + 1));
    else if (call.input && !hasOption(own, "--check")) rateInlineCode(call, call.input);
    else call.note(moderate("runs code"));
  };
  return { valued, safe: "...", rule };
}

const NODE = interpreter(
  "-e --eval -p --print -pe",
  "-r --require --import --loader --env-file --input-type",
);

/** Programs that run code in other languages. */
export const INTERPRETERS: readonly Entry[] = [
  { names: "python pypy py ipython", ...interpreter("-c", "-m -W -X", "-V") },
  { names: "json.tool", safe: "$, * $", operands: "read" },
  { names: "node nodejs tsx ts-node jiti zx", ...NODE },
  { names: "ruby perl", ...interpreter("-e -E", "-I -r -M") },
  { names: "php", ...interpreter("-r", "-d -c -S -t") },
  { names: "lua luajit rscript julia elixir", ...interpreter("-e --eval", "") },
  {
    names: "deno",
    high: { "publishes a package": "publish !--dry-run" },
    subcommands: {
      run: NODE,
      eval: { rule: (call, { operands: [code] }) => code && rateInlineCode(call, code) },
    },
  },
];
