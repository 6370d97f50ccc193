import { resolve } from "node:path";
import type { Dialect } from "../acp/dialect.js";
import { actionOf } from "../acp/tool.js";

/** How the shell tool, and no other, says where it would run. */
const PLACE = /^\[(?:in ([^\]]*)|current working directory [^\]]*)\]/;

/** How Gemini CLI speaks ACP. */
export const dialect: Dialect = {
  // It gives no tool's input, but the shell tool's title is the whole command.
  actionOf(tool, cwd) {
    const place = tool.kind === "execute" && tool.input === null ? PLACE.exec(tool.content) : null;
    if (!place) return actionOf(tool);
    const [, folder] = place;
    return { kind: "shell", command: tool.title, cwd: folder && cwd ? resolve(cwd, folder) : folder };
  },
  // Reasoning is in neither its output nor its total.
  usageOf: ({ inputTokens, outputTokens, thoughtTokens }) => ({
    input_tokens: inputTokens,
    output_tokens: outputTokens + (thoughtTokens ?? 0),
  }),
  login: "Run `gemini` once to log in, or set GEMINI_API_KEY.",
};
