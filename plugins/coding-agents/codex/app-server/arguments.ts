/** Options of `codex` that `codex app-server` takes only as settings of a thread. */
const SETTINGS = new Map([
  ["-m", "model"],
  ["--model", "model"],
  ["-s", "sandbox"],
  ["--sandbox", "sandbox"],
  ["-a", "approvalPolicy"],
  ["--ask-for-approval", "approvalPolicy"],
]);
const NO_LIMITS = ["--dangerously-bypass-approvals-and-sandbox", "--yolo"];

/** Parts the user's arguments. The server refuses any that it does not know, so none is lost in silence. */
export function splitArguments(args: readonly string[]) {
  const server: string[] = [];
  const thread: Record<string, string> = {};
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [option = "", attached] = arg.split(/=(.*)/s);
    const setting = SETTINGS.get(option);
    const value = setting && (attached ?? rest.shift());
    if (setting && value) thread[setting] = value;
    else if (!NO_LIMITS.includes(arg)) server.push(arg);
    else Object.assign(thread, { sandbox: "danger-full-access", approvalPolicy: "never" });
  }
  return { server, thread };
}
