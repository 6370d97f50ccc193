import { spawn } from "node:child_process";
import { AgentdError } from "agentd/plugin";

type Variables = Readonly<Record<string, string>>;
type Config = readonly (readonly [key: string, value: string])[];

interface Call {
  readonly input?: Uint8Array;
  /** Output is cut once it is past this size. */
  readonly maxBytes?: number;
  readonly abort?: AbortSignal;
}

const TIME_LIMIT_MS = 600_000;
const NO_PROGRAMS: Config = [
  ["core.fsmonitor", "false"],
  ["core.hooksPath", "/dev/null"],
  ["core.splitIndex", "false"],
  ["submodule.recurse", "false"],
  ["log.showSignature", "false"],
];

/** Git in a folder that an agent can write, so it runs no program that the repository names. */
export class Git {
  constructor(
    private readonly cwd: string,
    private readonly env: Variables = {},
    private readonly config: Config = NO_PROGRAMS,
  ) {}

  /** For commands that read or write working files. Only the user's own filters, such as LFS, stay on. */
  async withTrustedFilters(): Promise<Git> {
    const found = await this.maybe("config", "-z", "--show-scope", "--get-regexp", "^filter\\.");
    const filters = new Map<string, string>();
    for (const [, scope, key = "", value = "true"] of (found ?? "").matchAll(
      /(\w+)\0([^\n\0]+)(?:\n([^\0]*))?\0/g,
    )) {
      if (scope === "global" || scope === "system") filters.set(key, value);
      else if (!filters.has(key)) filters.set(key, "");
    }
    return new Git(this.cwd, this.env, [...this.config, ...filters]);
  }

  withVariables(env: Variables): Git {
    return new Git(this.cwd, { ...this.env, ...env }, this.config);
  }

  async text(...args: string[]): Promise<string> {
    return (await this.bytes(args)).toString().replace(/\n$/, "");
  }

  /** For a question, which git answers no to by failing. */
  async maybe(...args: string[]): Promise<string | undefined> {
    const { ok, output } = await this.#run(args, {});
    return ok ? output.toString().replace(/\n$/, "") : undefined;
  }

  commitOf(name: string): Promise<string | undefined> {
    return this.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`);
  }

  async bytes(args: readonly string[], call: Call = {}): Promise<Buffer> {
    const { ok, output, complaint } = await this.#run(args, call);
    if (!ok)
      throw new AgentdError("prepare_failed", `git ${args[0]} failed in ${this.cwd}: ${complaint.trim()}`);
    return output;
  }

  #variables() {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$|EXEC_PATH$)/.test(name),
    );
    const config = this.config.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]);
    return {
      ...Object.fromEntries([...inherited, ...config]),
      GIT_CONFIG_COUNT: String(this.config.length),
      // A partial clone would fetch by itself, with the repository's own ssh command or helper.
      GIT_ALLOW_PROTOCOL: "none",
      GIT_OPTIONAL_LOCKS: "0",
      GIT_TERMINAL_PROMPT: "0",
      ...this.env,
    };
  }

  #run(args: readonly string[], { input, maxBytes = Infinity, abort }: Call) {
    return new Promise<{ ok: boolean; output: Buffer; complaint: string }>((resolve, reject) => {
      abort?.throwIfAborted();
      const child = spawn("git", ["-C", this.cwd, ...args], { env: this.#variables() });
      const stop = () => child.kill();
      const timer = setTimeout(stop, TIME_LIMIT_MS).unref();
      abort?.addEventListener("abort", stop);
      const chunks: Buffer[] = [];
      let size = 0;
      let complaint = "";
      const complain = (text: unknown) => {
        complaint = `${complaint}${text}`.slice(-2000);
      };
      child.stdout.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > maxBytes) stop();
      });
      child.stderr.on("data", complain);
      child.stdin.on("error", complain).end(input);
      child.on("error", (cause) =>
        reject(
          new AgentdError("prepare_failed", `cannot run git: ${cause.message}`, {
            cause,
            hint: "Put git on the daemon's PATH.",
          }),
        ),
      );
      child.on("close", (code) => {
        clearTimeout(timer);
        abort?.removeEventListener("abort", stop);
        resolve({ ok: code === 0 || size > maxBytes, output: Buffer.concat(chunks), complaint });
      });
    });
  }
}

/** The fields of git's `-z` output. */
export function fieldsOf(output: string): string[] {
  return output.split("\0").filter(Boolean);
}
