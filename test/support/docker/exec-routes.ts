import { existsSync } from "node:fs";
import { z } from "zod";
import { type Container, newId } from "./container.js";
import { ApiError, decode, detachKeysOf, framed, type Routes, sizeOf } from "./protocol.js";
import type { EngineState } from "./state.js";
import { Task } from "./task.js";

const flag = z.boolean().default(false);
const execSchema = z.strictObject({
  Cmd: z.array(z.string()).min(1, "No exec command specified"),
  Env: z.array(z.string()).default([]),
  User: z.string().default(""),
  WorkingDir: z.string().default(""),
  DetachKeys: z.string().default(""),
  ConsoleSize: z.tuple([z.int(), z.int()]).nullish(),
  Tty: flag,
  AttachStdin: flag,
  AttachStdout: flag,
  AttachStderr: flag,
});
const startSchema = z.strictObject({ Detach: z.literal(false), Tty: flag });

export function execRoutes(state: EngineState): Routes {
  const execs = new Map<string, { container: Container; spec: z.output<typeof execSchema>; task: Task }>();
  function find(id: string) {
    const exec = execs.get(id);
    if (!exec || !state.containers.has(exec.container))
      throw new ApiError(404, `No such exec instance: ${id}`);
    return exec;
  }

  return {
    "POST /containers/([^/]+)/exec": ({ name, body }) => {
      const container = state.container(name);
      container.requireRunning();
      const spec = decode(execSchema, body);
      const [id, task] = [newId(), new Task(spec.Tty)];
      execs.set(id, { container, spec, task });
      container.execs.push(task);
      container.execUsers.push(spec.User);
      return [201, { Id: id }];
    },
    "POST /exec/(\\w+)/start": ({ name, body, hijack }) => {
      const { container, spec, task } = find(name);
      const { Tty } = decode(startSchema, body);
      container.requireRunning();
      const keys = detachKeysOf(Buffer.from(spec.DetachKeys).toString("latin1"));
      const client = hijack();
      const folder = spec.WorkingDir || container.config.WorkingDir;
      const cwd = container.hostPath(folder);
      if (existsSync(cwd)) {
        task.attach(client, keys);
        const env = [...container.config.Env, ...spec.Env];
        const ignore = () => undefined;
        task.start({ command: spec.Cmd, cwd, env, size: spec.ConsoleSize }, ignore, ignore);
      } else {
        task.exitCode = 127;
        const failure = `OCI runtime exec failed: exec failed: unable to start container process: chdir to cwd ("${folder}") set in config.json failed: no such file or directory\r\n`;
        client.end(framed(Buffer.from(failure), Tty));
      }
      return undefined;
    },
    "POST /exec/(\\w+)/resize": ({ name, query }) => {
      const { container, task } = find(name);
      container.requireRunning();
      task.resize(...sizeOf(query));
      return [200];
    },
    "GET /exec/(\\w+)/json": ({ name }) => {
      const { task } = find(name);
      return [200, { ID: name, Running: task.isRunning, ExitCode: task.exitCode ?? null }];
    },
  };
}
