import { resolve } from "node:path";
import { type AgentAction, type Json, z } from "agentd/plugin";

const responseSchema = z.object({ output: z.string(), error: z.string() }).partial();

/** A tool call in a chat file. It is written before the CLI asks leave, and again once it has ended. */
export const callSchema = z.object({
  id: z.string(),
  name: z.string(),
  displayName: z.string().optional(),
  args: z.record(z.string(), z.custom<Json>()).catch({}),
  status: z.string(),
  result: z
    .array(z.object({ functionResponse: z.object({ response: responseSchema }).optional() }))
    .catch([]),
  resultDisplay: z.string().catch(""),
});
type Call = z.output<typeof callSchema>;

function textArgument({ args }: Call, name: string): string | undefined {
  const value = args[name];
  return typeof value === "string" ? value : undefined;
}

export function summaryOf(call: Call): string | undefined {
  return ["command", "file_path", "pattern", "dir_path", "url", "query", "prompt"]
    .map((name) => textArgument(call, name))
    .find(Boolean);
}

export function actionOf(call: Call, cwd: string): AgentAction {
  const [command, file, folder] = ["command", "file_path", "dir_path"].map((name) =>
    textArgument(call, name),
  );
  if (call.name === "run_shell_command" && command !== undefined)
    return { kind: "shell", command, cwd: folder && resolve(cwd, folder) };
  if ((call.name === "write_file" || call.name === "replace") && file !== undefined)
    return { kind: "edit", paths: [resolve(cwd, file)] };
  const asked = textArgument(call, "url") ?? textArgument(call, "prompt");
  const [url, another] = (call.name === "web_fetch" && asked?.match(/(?<!\S)\S+:\/\/\S+/g)) || [];
  if (url && !another) return { kind: "fetch", url };
  return { kind: "tool", name: call.displayName ?? call.name, input: call.args };
}

/** What the person was shown, if that is text, or else what the model was told. */
export function outputOf(call: Call): string {
  const told = call.result[0]?.functionResponse?.response;
  return (
    call.resultDisplay || (told?.error ?? told?.output ?? "").replace(/<\/?untrusted_context>/g, "").trim()
  );
}
