import { basename } from "node:path";
import { AgentdError } from "../../api/errors.js";

export function notAtShell(why: string): AgentdError {
  return new AgentdError("not_at_shell", `this session is not at a shell prompt: ${why}`, {
    hint: "Exec needs bash, zsh, fish or sh. Read the screen and send input, wait until the program ends, or start a session with a shell.",
  });
}

/** For a terminal that something else reads, which may be known by name. */
export function busyWith(program: string | undefined): AgentdError {
  return notAtShell(program ? `${basename(program)} is running in it` : "no prompt is waiting for a command");
}

export function useExec(): AgentdError {
  return new AgentdError(
    "use_exec",
    "the shell is at its prompt, where an agent runs commands through exec",
    {
      hint: "Use POST /v1/sessions/:id/exec, `agentd exec`, or the exec tool. Raw input is for a program that is running.",
    },
  );
}

export function runsAgent(agent: string): AgentdError {
  return new AgentdError("not_at_shell", `this session runs the coding agent ${agent}, and no shell`, {
    hint: "Send it a message (`agentd message`), or start a session with a shell.",
  });
}

/** Keys could answer the coding agent's permission dialog, or turn those off. */
export function useMessages(): AgentdError {
  return new AgentdError("use_messages", "an agent may not type into a coding agent's session", {
    hint: "Use POST /v1/sessions/:id/messages, `agentd message`, or the message tool. Only a person answers its dialogs.",
  });
}
