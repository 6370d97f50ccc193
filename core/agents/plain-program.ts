import { messageOf } from "../api/errors.js";
import type { AgentRunner } from "../plugin/agent.js";
import { pastePrompt } from "../plugin/paste-prompt.js";
import { linkOf } from "../sessions/actions.js";
import type { Session } from "../sessions/session.js";

/** Messages for a session with no agent. Nothing says when its turn ends, so a typed one is done once submitted. */
export function plainProgram(session: Session): AgentRunner {
  return {
    drive(context) {
      context.report({ type: "activity", activity: "idle" });
      return {
        async send(message) {
          const { process } = linkOf(session);
          if (!process.message) {
            await pastePrompt(context, message.text);
            await context.write("\r");
          }
          context.report({ type: "turn_start", message: message.id });
          try {
            const text = await process.message?.(message);
            if (typeof text === "string") context.report({ type: "text", text });
            context.report({ type: "turn_end" });
          } catch (error) {
            context.report({ type: "turn_end", error: messageOf(error) });
          }
        },
      };
    },
  };
}
