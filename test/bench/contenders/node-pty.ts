import { spawn } from "node-pty";
import { environmentAt, versionOf } from "../frame/project.js";
import { noteVersion } from "../frame/report.js";
import type { Scope } from "../frame/scope.js";
import { type Relay, SIZE, Terminal, whenReady } from "./terminal.js";

/** The floor: a pty that the client reads itself, with no server or socket. */
export async function startNodePty(scope: Scope): Promise<Relay> {
  noteVersion("node-pty", versionOf("node-pty"));
  const home = scope.folder();
  return {
    open(scope, script) {
      const pty = spawn("sh", ["-c", script], {
        ...SIZE,
        cwd: home,
        env: environmentAt(home),
        encoding: null,
      });
      const terminal = new Terminal((text) => pty.write(text));
      let hasExited = false;
      pty.onData((bytes) => terminal.receive(bytes));
      const exited = new Promise((resolve) => pty.onExit(resolve)).then(() => {
        hasExited = true;
        terminal.fail(new Error("the program ended"));
      });
      scope.onClose(() => {
        if (!hasExited) pty.kill();
        return exited;
      });
      return whenReady(terminal);
    },
  };
}
