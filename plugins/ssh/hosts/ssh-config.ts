import { join } from "node:path";
import { configuredPath } from "agentd/plugin";
import { fitsList } from "./patterns.js";
import { pathsLike, textIn } from "./user-files.js";

// biome-ignore format: a list
const KEYWORDS = [
  "hostname", "port", "user", "identityfile", "identitiesonly", "identityagent", "proxyjump", "proxycommand",
  "hostkeyalias", "userknownhostsfile", "globalknownhostsfile", "revokedhostkeys",
] as const;
const DEEPEST_INCLUDE = 16;
const QUOTED = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/.source;
const WORD = new RegExp(String.raw`(?:${QUOTED}|\\.|[^\s"'])+`, "g");
const QUOTING = new RegExp(String.raw`${QUOTED}|\\["'\\ ]`, "g");

/** The arguments of each keyword that agentd uses, as they apply to one host. */
export type Settings = Partial<Record<(typeof KEYWORDS)[number], string[]>>;

interface Line {
  readonly keyword: string;
  readonly args: string[];
  /** Its file and number. */
  readonly place: string;
  /** The Host or Match line that it is under, after those of the files that include it. */
  readonly under: readonly Line[];
}

/** Unlike in a shell, a backslash escapes a quote or a backslash in either kind of quotes. */
function unquoted(part: string): string {
  return part.startsWith("\\") ? part.slice(1) : part.slice(1, -1).replace(/\\(["'\\])/g, "$1");
}

function wordsOf(text: string): string[] {
  const words: string[] = text.match(WORD) ?? [];
  const comment = words.findIndex((word) => word.startsWith("#"));
  return words.slice(0, comment < 0 ? undefined : comment).map((word) => word.replace(QUOTING, unquoted));
}

function linesOf(path: string, folder: string, outer: readonly Line[], depth: number): Line[] {
  if (depth > DEEPEST_INCLUDE) throw new Error(`${path} includes itself; remove that Include`);
  let under = outer;
  return (textIn(path) ?? "").split(/\r\n?|\n/).flatMap((text, index) => {
    if (/^\s*(#|$)/.test(text)) return [];
    const place = `${path} line ${index + 1}`;
    const [, keyword, rest = ""] = /^\s*([a-z][a-z\d]*)(?:\s*=|\s)(.*)$/i.exec(text) ?? [];
    if (!keyword) throw new Error(`${place} is not a keyword and a value in UTF-8 text; correct it`);
    const line = { keyword: keyword.toLowerCase(), args: wordsOf(rest), place, under };
    if (line.keyword === "host" || line.keyword === "match") under = [...outer, line];
    if (line.keyword !== "include") return line;
    return line.args
      .flatMap((pattern) => pathsLike(configuredPath(pattern, folder)))
      .flatMap((included) => linesOf(included, folder, under, depth + 1));
  });
}

/** Whether a Match line holds; undefined if that hangs on a criterion beyond `facts`, such as `exec`. */
function matches(args: readonly string[], facts: Readonly<Record<string, string>>): boolean | undefined {
  let verdict: true | undefined = true;
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    const criterion = word.replace(/^!/, "").toLowerCase();
    const list = /^(all|final|canonical)$/.test(criterion) ? "" : (args[++at] ?? "");
    // Hosts are compared in any case, and users are not.
    const patterns = (criterion.endsWith("host") ? list.toLowerCase() : list).split(",");
    const fact = Object.hasOwn(facts, criterion) ? facts[criterion] : undefined;
    if (criterion !== "all" && fact === undefined) verdict = undefined;
    else if ((fact === undefined || fitsList(fact, patterns)) === word.startsWith("!")) return false;
  }
  return verdict;
}

/** The user's OpenSSH client config, with the files that it includes. */
export class SshConfig {
  readonly #lines: readonly Line[];

  constructor(folder: string) {
    this.#lines = linesOf(join(folder, "config"), folder, [], 0);
  }

  /** The hosts that it names outright, and not by a pattern. */
  get names(): string[] {
    return this.#lines.flatMap(({ keyword, args }) =>
      keyword === "host" ? args.filter((name) => !/[*?!]/.test(name)) : [],
    );
  }

  /** As in ssh, a keyword's first value wins, and identity files add up. `given` comes first of all. */
  settingsOf(name: string, localUser: string, given: Settings): Settings {
    const settings = { ...given };
    const verdicts = new Map<Line, boolean | undefined>();
    for (const line of this.#lines) {
      const { args, under } = line;
      if (line.keyword === "host") verdicts.set(line, fitsList(name, args));
      if (line.keyword === "match") {
        const host = settings.hostname?.[0]?.replaceAll("%h", name) ?? name;
        const user = settings.user?.[0] ?? localUser;
        const facts = {
          host: host.toLowerCase(),
          originalhost: name.toLowerCase(),
          user,
          localuser: localUser,
        };
        verdicts.set(line, matches(args, facts));
      }
      const keyword = KEYWORDS.find((known) => known === line.keyword);
      if (!keyword || under.some((block) => verdicts.get(block) === false)) continue;
      if (settings[keyword] && keyword !== "identityfile") continue;
      if (keyword.startsWith("proxy") && (settings.proxyjump || settings.proxycommand)) continue;
      // To guess could mean going around a jump host, or to the wrong machine.
      const open = under.find((block) => verdicts.get(block) === undefined);
      if (open) {
        throw new Error(
          `agentd cannot evaluate the Match at ${open.place}, which sets ${keyword}; use a Host block for "${name}"`,
        );
      }
      settings[keyword] = [...(settings[keyword] ?? []), ...args];
    }
    return settings;
  }
}
