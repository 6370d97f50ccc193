import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { deferred } from "agentd/plugin";
import { z } from "zod";
import { Log } from "./log.js";
import { ApiError } from "./protocol.js";
import { Task } from "./task.js";

const strings = z.array(z.string()).default([]);
const dictionary = z.record(z.string(), z.string()).default({});

/** Strict, where the engine would ignore a field, so that a misspelt one fails a test. */
export const configSchema = z.strictObject({
  Image: z.string(),
  Entrypoint: strings,
  Cmd: strings,
  Env: strings,
  Labels: dictionary,
  WorkingDir: z.string().default(""),
  User: z.string().default(""),
  Tty: z.boolean().default(false),
  OpenStdin: z.boolean().default(false),
  StdinOnce: z.literal(false).default(false),
  HostConfig: z
    .strictObject({
      Memory: z.int().default(0),
      MemorySwap: z.int().default(0),
      NanoCpus: z.int().default(0),
      PidsLimit: z.int().nullable().default(null),
      Init: z.boolean().optional(),
      CapDrop: strings,
      SecurityOpt: strings,
      UsernsMode: z.string().default(""),
      NetworkMode: z.string().default("bridge"),
      ConsoleSize: z.tuple([z.int(), z.int()]).optional(),
      LogConfig: z.strictObject({ Type: z.string(), Config: dictionary }).prefault({ Type: "json-file" }),
      Mounts: z
        .array(
          z.strictObject({
            Type: z.literal("bind"),
            Source: z.string(),
            Target: z.string(),
            ReadOnly: z.boolean(),
          }),
        )
        .default([]),
    })
    .prefault({}),
});

export type Config = z.output<typeof configSchema>;

export const newId = () => randomBytes(32).toString("hex");

/** The checks of moby's `verifyContainerSettings`, and its words. */
export function verify({ Entrypoint, Cmd, WorkingDir, HostConfig }: Config, cpus: number) {
  const { Memory, MemorySwap, NanoCpus, Mounts } = HostConfig;
  const missing = Mounts.find(({ Source }) => !existsSync(Source));
  const twice = Mounts.find(({ Target }, at) => Mounts.findIndex((it) => it.Target === Target) < at);
  const fault = [
    Entrypoint.length + Cmd.length === 0 && "no command specified",
    /^[^/]/.test(WorkingDir) &&
      `the working directory '${WorkingDir}' is invalid, it needs to be an absolute path`,
    Memory > 0 && Memory < 6 * 1024 * 1024 && "Minimum memory limit allowed is 6MB",
    MemorySwap > 0 && MemorySwap < Memory && "Minimum memoryswap limit should be larger than memory limit",
    NanoCpus > cpus * 1e9 &&
      `range of CPUs is from 0.01 to ${cpus}.00, as there are only ${cpus} CPUs available`,
    missing && `invalid mount config for type "bind": bind source path does not exist: ${missing.Source}`,
    twice && `Duplicate mount point: ${twice.Target}`,
  ].find(Boolean);
  if (fault) throw new ApiError(400, fault);
}

/** A container in name only: its processes are this machine's, and nothing confines them. */
export class Container {
  readonly id = newId();
  readonly task: Task;
  readonly log: Log;
  readonly execs: Task[] = [];
  /** Whom each exec was asked to run as. */
  readonly execUsers: string[] = [];
  readonly ended = deferred();
  /** For a test to set, as the kernel and an image's health check would. */
  readonly observed: { OOMKilled: boolean; Health?: object } = { OOMKilled: false };

  constructor(
    readonly name: string,
    readonly config: Config,
    private readonly root: string,
  ) {
    this.task = new Task(config.Tty);
    this.log = new Log(config.HostConfig.LogConfig.Type, config.HostConfig.LogConfig.Config);
  }

  /** Where a folder of the container is on this machine. Only a working folder can be mapped so. */
  hostPath(path: string) {
    const mount = this.config.HostConfig.Mounts.find(({ Target }) => `${path}/`.startsWith(`${Target}/`));
    return mount ? join(mount.Source, path.slice(mount.Target.length)) : join(this.root, this.id, path);
  }

  requireRunning() {
    if (!this.task.isRunning) throw new ApiError(409, `container ${this.id} is not running`);
  }

  start() {
    const { Entrypoint, Cmd, Env: env, WorkingDir, HostConfig } = this.config;
    const cwd = this.hostPath(WorkingDir);
    for (const folder of [this.hostPath("/"), cwd]) mkdirSync(folder, { recursive: true });
    const spec = { command: [...Entrypoint, ...Cmd], cwd, env, size: HostConfig.ConsoleSize };
    this.task.start(
      spec,
      (bytes) => this.log.write(bytes),
      () => {
        this.log.end();
        for (const task of [this.task, ...this.execs]) task.killAll();
        this.ended.resolve();
      },
    );
  }

  async kill() {
    if (!this.task.isRunning) return;
    this.task.signal("SIGKILL");
    await this.ended.promise;
  }

  inspect() {
    const { HostConfig, ...Config } = this.config;
    const { isRunning: Running, exitCode } = this.task;
    const Status = Running ? "running" : exitCode === undefined ? "created" : "exited";
    const State = { Status, Running, Paused: false, ExitCode: exitCode ?? 0, ...this.observed };
    return { Id: this.id, Name: `/${this.name}`, Config, HostConfig, State };
  }
}
