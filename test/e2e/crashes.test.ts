import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "agentd/client";
import fc from "fast-check";
import { expect, test } from "vitest";
import { castOf, numberedLines } from "../support/casts.js";
import { newUser } from "../support/cli.js";
import { processesWith } from "../support/processes.js";
import { BACKENDS } from "../support/programs.js";
import { times } from "../support/scale.js";

const KILLS = times(50, 3);
const CHURN = times(1000, 40);
const PRINTERS = times(20, 8);

/** Prints numbered lines until the file `stop` exists, and then how many. */
const PRINTER =
  'i=0; until [ -e stop ]; do seq $((i + 1)) $((i + 200)); i=$((i + 200)); sleep 0.1; done; echo "total $i"';

test(`${KILLS} kills of the daemon at random moments cost ${PRINTERS} busy sessions nothing`, {
  timeout: 240_000 + KILLS * 30_000,
}, async () => {
  const user = newUser({}, { AGENTD_BACKEND: "pty" });
  let daemon = await user.serve();
  const client = createClient({ ...user.endpoint(), reconnectMs: 120_000 });
  const printers = await Promise.all(
    Array.from({ length: PRINTERS }, () => client.sessions.create({ command: ["sh", "-c", PRINTER] })),
  );

  // Meanwhile short sessions are created without pause, so that kills land in the middle of starts too.
  const acknowledged: string[] = [];
  let isOver = false;
  const creating = (async () => {
    while (!isOver)
      acknowledged.push(
        (await client.sessions.create({ command: ["sh", "-c", "echo $AGENTD_SESSION >>started"] })).id,
      );
  })();

  // The moments come from the seed. One kill in four is aimed at the daemon's own start and recovery.
  const moments = fc.sample(
    fc.record({ ms: fc.noBias(fc.nat(900)), duringStart: fc.noBias(fc.nat(3)) }),
    KILLS,
  );
  for (const { ms, duringStart } of moments) {
    await sleep(ms);
    daemon.child.kill("SIGKILL");
    await daemon.done;
    if (duringStart === 0) {
      const doomed = user.launch(["serve"]);
      await sleep(500 + ms);
      doomed.child.kill("SIGKILL");
      await doomed.done;
    }
    daemon = await user.serve();
  }
  isOver = true;
  await creating;

  await user.ok(["run", "touch", "stop"]);
  for (const { id } of printers) {
    expect((await client.sessions.wait(id, { exit: true })).session.exit).toEqual({ code: 0, signal: null });
    const { output, markers } = await castOf(client, id);
    const total = Number(/total (\d+)/.exec(output.slice(-30))?.[1]);
    expect([output === `${numberedLines(1, total)}total ${total}\r\n`, markers]).toEqual([true, []]);
    const { text } = await client.sessions.screen(id, { scrollback: 1000 });
    expect(text).toBe(output.split("\r\n").slice(-1024, -1).join("\n"));
  }

  await expect.poll(async () => (await client.sessions.list()).filter(({ exit }) => !exit)).toEqual([]);
  const short = (await client.sessions.list()).filter(
    ({ command, reason }) =>
      command.at(-1)?.includes("started") && reason !== "the daemon stopped before it had started",
  );
  // Each retry carried its key, so each create ran its program exactly once.
  expect(short.map(({ id }) => id)).toEqual(acknowledged);
  expect(short.filter(({ exit }) => exit.code !== 0)).toEqual([]);
  expect((await user.ok(["run", "cat", "started"])).split("\r\n").sort()).toEqual([...acknowledged].sort());
});

test(`no process, descriptor or socket file is left after ${CHURN} sessions have come and gone`, {
  timeout: 400_000,
}, async () => {
  const user = newUser();
  const { child } = await user.serve();
  const { sessions } = user.client();
  const descriptors = () => (process.platform === "linux" ? readdirSync(`/proc/${child.pid}/fd`).length : 0);
  const sockets = () =>
    readdirSync(user.stateDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isSocket());

  async function churn(count: number) {
    let next = 0;
    async function work() {
      for (let turn = next++; turn < count; turn = next++) {
        // A tenth are on tmux, whose start is ten times the work. Half are ended by force, with a background job.
        const backend = turn % 20 < 2 ? BACKENDS.at(-1) : "pty";
        const script = turn % 2 ? "echo done" : 'sh -c "sleep 300; :" "$0" & echo done; wait';
        const { id } = await sessions.create({ backend, command: ["sh", "-c", script, user.stateDir] });
        await sessions.wait(id, turn % 2 ? { exit: true } : { text: "done" });
        await sessions.delete(id);
      }
    }
    await Promise.all([work(), work(), work(), work()]);
    await expect.poll(() => [processesWith(user.stateDir), sockets()]).toEqual([[], []]);
  }

  // The first round opens what the daemon keeps for good: its threads, and this client's connections.
  await churn(40);
  const before = descriptors();
  await churn(CHURN);
  expect(descriptors()).toBeLessThanOrEqual(before);
  expect([await sessions.list(), readdirSync(join(user.stateDir, "sessions"))]).toEqual([[], []]);
});
