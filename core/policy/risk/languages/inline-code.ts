import type { Call } from "../call.js";
import { dangerous, high, moderate, RUNS_FETCHED } from "../finding.js";
import type { Access } from "../paths/access.js";
import { joined, literal, UNKNOWN, UNKNOWN_WORD, type Word } from "../word.js";
import { rateSql } from "./sql.js";

// These read Python, JavaScript, Ruby, Perl and PHP alike, by the names that their libraries use.
// A string that is not closed ends with its line, so that no text is scanned twice.
const STRING = /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`[^`]*`/g;
const HOME_FOLDER =
  /(?:os\.path\.)?expanduser\(.~.\)|(?:pathlib\.)?Path\.home\(\)|(?:require\(.{4,9}\)|os)\.homedir\(\)|process\.env\.HOME/g;
/** A call's first argument, if that is one string, or a list that starts with one. */
const ARGUMENT = String.raw`\s*\(?\s*(?:(\[\s*"\d+"[^\]]{0,400}\]|"\d+"(?:\s*,\s*\[[^\]]{0,400}\])?)\s*(?=[,);\n]|$))?`;

const TEMPORARY =
  /(?:\w{1,16}\.)?(?:mkdtemp(?:Sync)?|NamedTemporaryFile|mktmpdir)\((?:[^()]|\((?:[^()]|\(\)){0,99}\)){0,99}\)/g;

/** Importing a function under its own name is no call of it. */
const IMPORTS =
  /\{[\w\s,]{1,200}\}(?=\s{0,8}(?:=\s{0,8}require\(|from ))|\bfrom [\w.]{1,64} import \w+(?:, ?\w+){0,16}(?=[;\n])/g;

const calls = (names: string): RegExp => new RegExp(`(?:${names})${ARGUMENT}`, "g");

const RUNS = calls(
  String.raw`\bos\.exec\w+|\.(?:system|popen)(?=\([^)])|\bBun\.\$|\b(?:cp|child_process)\.(?:exec|spawn)\b|(?<![.\w])(?:run|call|Popen|check_\w+)(?=\([^()]{0,400}shell=True)|\b(?:subprocess|sp)\.(?:run|call|check_\w+|Popen|getoutput)\b|` +
    String.raw`\b(?:exec|execFile|spawn)Sync\b|(?<![.\w])(?:system|shell_exec|passthru)(?=\s*[("])|(?<![.\w])exec(?= ")`,
);
const ACCESSES: readonly (readonly [Access, RegExp])[] = [
  [
    "delete-tree",
    calls(
      String.raw`\b(?:rimraf(?:Sync|\.sync)?(?=\()|rmtree|remove_(?:tree|dir|entry\w*)|removedirs|emptyDir(?:Sync)?|rm_rf?|rmSync|rmdirSync|removeSync)\b|\b(?:fs|promises)\.rm(?:dir)?\b|\bDeno\.remove\w*|(?<=\)\.)rm\b|\b(?:rm|unlink)(?=\([^()]{0,200}recursive)`,
    ),
  ],
  [
    "delete",
    calls(String.raw`\bos\.remove\b|(?<![.\w]|def )remove(?=\()|\bunlink(?:Sync)?\b|\bFile\.delete\b`),
  ],
  [
    "write",
    calls(
      String.raw`\b(?:write|append)FileSync\b|\bFile\.write\b|\bfile_put_contents\b|\bopen(?=\("\d+",\s*"w")`,
    ),
  ],
];
const EVALUATES = /(?<![.\w])(?:eval|exec)\s*\(|\(eval\)|(?:^|;)\s*eval [\w$]/;
const FETCHES = /\b(?:urlopen|URI\.open|requests\.get|fetch|https?\.get|file_get_contents)\s*\(/;
const DESTROYS_DATA =
  /\.objects\.[^\n;]{0,200}\.delete\(|(?:\.|::)(?:(?:delete|destroy|drop)_all|deleteMany|drop(?:Database|_database|_collection|_table)|flush(?:all|db)|delete_(?:bucket|objects?|table|stack|db_\w+)|terminate_instances)\b|::truncate\(|\b(?:requests|httpx|axios)\.delete\(/;
const FORKS_FOREVER = /\bfork while\b|\b(?:while (?:1|True):|while ?\(1\) ?\{?|loop ?\{)\s*(?:os\.)?fork\b/;
const MAX_PATHS = 200;

/** A string's text. One that is filled in at run time is not known. */
const textOf = (quoted: string): string =>
  quoted.replace(/^("""|'''|.)([\s\S]*)\1$/, "$2").replace(/[$#]?\{[^{}]+\}/g, UNKNOWN);

/** Puts a string or a list in the stead of a first argument that names it, if the name is bound only once. */
function withConstants(code: string): string {
  const values = new Map<string, string | undefined>();
  const bindings =
    /\b(\w+)(?:\s{0,8}=\s{0,8}("\d+"|\[[^\]]{0,400}\])(?=\s{0,8}(?:[;\n]|$))|\s{0,8}\+?=(?!=)| (?:in|of) |\.(?:append|extend|push)\b)/g;
  for (const [, name = "", value] of code.matchAll(bindings))
    values.set(name, values.has(name) ? undefined : value);
  return code.replace(/(?<=\()(\w+)(?:\.name)?(?=[,)])/g, (found, name: string) => values.get(name) ?? found);
}

/**
 * Inline code is `moderate`, as the same code in a file would be. It is worse if it plainly deletes,
 * runs commands, evaluates text or names credentials.
 */
export function rateInlineCode(call: Call, word: Word): void {
  call.note(moderate("runs inline code"));
  if (word.text.trim() === UNKNOWN) {
    call.note(word.isFetched ? RUNS_FETCHED : high("runs code that is not known until it runs"));
    return;
  }
  const strings: string[] = [];
  // Each string becomes its number, so that code which only mentions a call is not taken to make it.
  const home = call.variable("HOME").text;
  const code = withConstants(
    word.text
      .replace(/require\(.rimraf.\)/g, "rimraf")
      .replace(HOME_FOLDER, () => JSON.stringify(home))
      .replace(STRING, (found) =>
        /^.[wa]b?\+?.$/.test(found) ? '"w"' : `"${strings.push(textOf(found)) - 1}"`,
      )
      .replace(IMPORTS, "")
      .replace(TEMPORARY, () => `"${strings.push("/tmp/tmp.XXXXXX") - 1}"`)
      .replace(/\bsys\.executable\b|\bprocess\.execPath\b/g, () => `"${strings.push(call.program) - 1}"`),
  );
  const wordsIn = (argument = "?"): Word[] =>
    (argument.match(/[^,[\]\s][^,[\]]*/g) ?? []).map((item) => {
      const text = strings[Number(/^"(\d+)"\s*$/.exec(item)?.[1])];
      return text === undefined ? UNKNOWN_WORD : literal(text.replace(/^~(?=\/|$)/, () => home));
    });

  for (const [, argument] of code.matchAll(RUNS)) {
    if (argument?.includes("[")) call.run(wordsIn(argument));
    else call.runText(joined(wordsIn(argument)));
  }
  if (/perl|ruby|php/.test(call.program)) {
    for (const [, list] of code.matchAll(/\b(?:system|exec)[ (]("\d+"(?:, ?"\d+"){1,32})/g))
      call.run(wordsIn(list));
    for (const command of word.text.match(STRING) ?? [])
      if (command.startsWith("`")) call.runText(literal(textOf(command)));
  }
  if (/\)\.(?:exec|spawn)\(/.test(code) && strings.some((text) => text.endsWith("child_process"))) {
    call.note(high("runs a command from inline code"));
  }
  for (const [access, pattern] of ACCESSES) {
    for (const [, argument] of code.matchAll(pattern)) call.touch(access, wordsIn(argument));
  }
  if (call.program === "php" && strings.includes("unlink")) call.touch("delete", [UNKNOWN_WORD]);
  if (EVALUATES.test(code)) {
    const isFetched = FETCHES.test(code) || call.input?.isFetched;
    call.note(isFetched ? RUNS_FETCHED : high("evaluates text as code"));
  }
  for (const [, file] of code.matchAll(/\bPath\(("\d+")\)\.write_/g)) call.touch("write", wordsIn(file));
  if (DESTROYS_DATA.test(code)) call.note(high("destroys data"));
  if (FORKS_FOREVER.test(code)) call.note(dangerous("multiplies itself without end"));
  if (/\b(?:os|process)\.kill\(\s*-?1\s*,/.test(code)) call.note(dangerous("ends every process"));
  for (const [, file] of code.matchAll(/\b(?:print|log)\([\w.()"]{0,32}(?:open|readFileSync)\(("\d+")/g))
    call.touch("read", wordsIn(file));
  if (/\bdup2\(|\bfsockopen\(/.test(code)) call.note(high("ties a process to a connection"));
  if (/\.execute(?:script)?\(/.test(code))
    call.note(...rateSql(strings.filter((text) => /^\s*(drop|truncate|delete) /i.test(text)).join(";")));

  const paths = strings.filter((text) => /^[~.]?\w*\/\S+$/.test(text)).slice(0, MAX_PATHS);
  call.touch(
    "use",
    paths.map((text) => literal(text.replace(/^~(?=\/)/, () => home))),
  );
}
