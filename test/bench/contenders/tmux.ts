import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { required } from "../frame/missing.js";
import { environmentAt } from "../frame/project.js";
import { noteVersion } from "../frame/report.js";
import { type Relay, SIZE, Terminal, whenReady } from "./terminal.js";

const CONFIG = "set -g status off\nset -g automatic-rename off\n";
const OUTPUT = Buffer.from("%output %0 ");
const [NEWLINE, BACKSLASH, ZERO] = Buffer.from("\n\\0");

/** Gives the only pane's output from whole lines of control mode, decoded in place. */
function outputIn(lines: Buffer) {
  let length = 0;
  for (let start = 0, end = 0; start < lines.length; start = end + 1) {
    end = lines.indexOf(NEWLINE, start);
    if (!OUTPUT.equals(lines.subarray(start, start + OUTPUT.length))) continue;
    for (let at = start + OUTPUT.length; at < end; at++) {
      lines[length++] =
        lines[at] === BACKSLASH
          ? (lines[++at] - ZERO) * 64 + (lines[++at] - ZERO) * 8 + (lines[++at] - ZERO)
          : lines[at];
    }
  }
  return lines.subarray(0, length);
}

/** tmux's own control client, read through a pipe. Each terminal has a server of its own, as in agentd. */
export function tmuxControl(): Relay {
  const tmux = required("tmux");
  noteVersion("tmux", execFileSync(tmux, ["-V"], { encoding: "utf8" }).trim().split(" ")[1]);
  return {
    open(scope, script) {
      const home = scope.folder();
      const server = ["-u", "-S", join(home, "socket"), "-f", join(home, "config")];
      const session = ["new-session", "-x", `${SIZE.cols}`, "-y", `${SIZE.rows}`, "sh", "-c", script];
      writeFileSync(join(home, "config"), CONFIG);
      const client = scope.spawn(tmux, [...server, "-C", ...session], { env: environmentAt(home) });
      scope.onClose(() => spawnSync(tmux, [...server, "kill-server"]));

      const terminal = new Terminal((text) => {
        client.stdin.write(`send-keys -H ${Buffer.from(text).toString("hex").replace(/../g, "$& ")}\n`);
      });
      let unfinished = Buffer.alloc(0);
      client.stdout.on("data", (chunk: Buffer) => {
        const bytes = Buffer.concat([unfinished, chunk]);
        const whole = bytes.lastIndexOf(NEWLINE) + 1;
        unfinished = bytes.subarray(whole);
        terminal.receive(outputIn(bytes.subarray(0, whole)));
      });
      client.on("exit", () => terminal.fail(new Error("tmux's client ended")));
      return whenReady(terminal);
    },
  };
}
