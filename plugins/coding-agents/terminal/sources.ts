import { type DriverContext, type Json, messageOf } from "agentd/plugin";
import type { Reader, Sign } from "./cli.js";
import { FollowedFiles } from "./followed-files.js";
import { spoolPath } from "./spool.js";

/** A sign that is about the agent, not about which files to read. */
export type AgentSign = Exclude<Sign, { type: "follow" | "moved" | "unfollow" }>;

/** A session's spool and transcripts, read as signs. */
export class Sources {
  private readonly files: FollowedFiles;
  private readonly spool: string | undefined;

  constructor(
    private readonly context: Pick<DriverContext, "folder" | "log">,
    private readonly reader: Reader,
    offsets: Readonly<Record<string, number>>,
  ) {
    this.files = new FollowedFiles(offsets, context.log);
    this.spool = context.folder && spoolPath(context.folder);
    if (this.spool) this.files.follow(this.spool, "start");
  }

  /** One pass over the files. Undefined if none had grown. */
  read(): AgentSign[] | undefined {
    if (!this.spool) return undefined;
    const polled = this.reader.poll?.().flatMap((sign) => this.take(sign));
    const hooks = this.signsOf(this.spool);
    const transcripts = this.files.paths().filter((path) => path !== this.spool);
    const passes = [
      polled?.length ? polled : undefined,
      hooks,
      ...transcripts.map((path) => this.signsOf(path)),
    ];
    return passes.some(Boolean) ? passes.flatMap((signs) => signs ?? []) : undefined;
  }

  save(): { offsets: Record<string, number>; reader: Json } {
    return { offsets: this.files.save(), reader: this.reader.save() };
  }

  private signsOf(path: string): AgentSign[] | undefined {
    return this.files.read(path)?.flatMap((line) => {
      try {
        const signs = path === this.spool ? this.reader.hook?.(line) : this.reader.transcript(line, path);
        return signs?.flatMap((sign) => this.take(sign)) ?? [];
      } catch (error) {
        this.context.log.warn({ path }, `skipped a line: ${messageOf(error)}`);
        return [];
      }
    });
  }

  private take(sign: Sign): AgentSign[] {
    switch (sign.type) {
      case "follow":
        this.files.follow(sign.path, sign.from);
        return [];
      case "moved":
        this.files.move(sign.from, sign.to);
        return [];
      case "unfollow": {
        const rest: AgentSign[][] = [];
        for (let signs = this.signsOf(sign.path); signs; signs = this.signsOf(sign.path)) rest.push(signs);
        this.files.forget(sign.path);
        return rest.flat();
      }
      default:
        return [sign];
    }
  }
}
