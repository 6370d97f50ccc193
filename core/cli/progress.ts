import { clearStatus, showStatus } from "./output.js";

/** Most work is done by then, and shows nothing. */
const DELAY_MS = 700;
const TICK_MS = 1000;

/** The work under way. Only the innermost is shown. */
const underWay: object[] = [];

/** A job in the background would write over what the person is typing. */
async function isInForeground(): Promise<boolean> {
  const { readProcesses } = await import("../plugin/local/process-table.js");
  const own = (await readProcesses((all) => [all.get(process.pid) ?? []].flat())).get(process.pid);
  return own !== undefined && own.foreground === own.group;
}

/** While `work` is slow, keeps a line on the terminal that says what is being done, and for how long. */
export async function withProgress<T>(doing: string, work: () => Promise<T>): Promise<T> {
  // In a session the line would end up in an agent's output, and keep the session from ever being idle.
  if (!process.stderr.isTTY || process.env.TERM === "dumb" || process.env.AGENTD_SESSION) return work();
  const task = { began: performance.now() };
  let mayShow: Promise<boolean> | undefined;
  const lookAgain = (): void => {
    mayShow = undefined;
  };
  async function tick(): Promise<void> {
    timer = setTimeout(() => void tick(), TICK_MS);
    // Where the process table cannot be read, the work goes on unseen.
    mayShow ??= isInForeground().catch(() => false);
    if ((await mayShow) && underWay.at(-1) === task)
      showStatus(`${doing} (${Math.round((performance.now() - task.began) / 1000)} s)`);
  }
  let timer = setTimeout(() => void tick(), DELAY_MS);
  underWay.push(task);
  process.on("SIGCONT", lookAgain);
  try {
    return await work();
  } finally {
    process.off("SIGCONT", lookAgain);
    clearTimeout(timer);
    underWay.splice(underWay.indexOf(task), 1);
    clearStatus();
  }
}
