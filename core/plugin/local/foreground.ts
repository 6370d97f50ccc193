import type { Foreground } from "../backend.js";
import { membersOf, type ProcessTree, programOf, readTree, send } from "./process-tree.js";

/** What reads a session's terminal now, from the process table. Undefined where that cannot be told. */
export async function foregroundOf(tree: ProcessTree): Promise<Foreground | undefined> {
  const table = await readTree(tree);
  const program = programOf(table, tree);
  if (!program || program.foreground <= 1) return undefined;
  const group = program.foreground;
  const members = membersOf(table, tree);
  // Until a shell makes a group of its own, a supervised program is in its supervisor's.
  const leader = group === tree.leader ? program : members.find(({ pid }) => pid === group);
  return {
    pid: leader?.pid ?? group,
    // A pipeline's first program leads its group, and may have ended before the rest.
    command: leader?.command ?? [],
    interrupt(pid, force) {
      // The pid comes from the session's output, and may be one of another machine.
      const shell = members.find((entry) => entry.pid === pid);
      if (!shell || shell.foreground !== group) return;
      if (shell.group !== group) send(shell.pid, "SIGINT");
      // A command substitution shares the shell's own group, so the job is taken process by process.
      const job = members.filter((entry) => entry.group === group && entry !== shell && entry !== program);
      if (force) for (const entry of job) send(entry.pid, "SIGKILL");
    },
  };
}
