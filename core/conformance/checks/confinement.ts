import { once } from "node:events";
import { createServer } from "node:net";
import { isAgentdError } from "../../api/errors.js";
import type { Launch } from "../../plugin/backend.js";
import { type Check, expectThat, NotApplicable } from "../check.js";
import type { Subject } from "../subject.js";

const MIB = 1024 * 1024;

/** Each prints `exceeded` if it got more than its limit allows. */
const TRIALS: readonly { limits: Launch["limits"]; script: string }[] = [
  {
    limits: { memory: 64 * MIB },
    script: `awk 'BEGIN { s = "x"; while (length(s) < ${200 * MIB}) s = s s; print "exceeded" }'`,
  },
  {
    limits: { pids: 16 },
    script:
      "(i=0; while [ $i -lt 64 ]; do sleep 5 >/dev/null 2>&1 & i=$((i + 1)); done; echo exceeded) 2>/dev/null",
  },
  {
    // Two seconds of spinning, of which a tenth of a core may get a fifth of a second.
    limits: { cpus: 0.1 },
    script: `(while :; do :; done) & sleep 2; kill $!; wait; times >"\${TMPDIR:-/tmp}/times.$$"
      awk -F '[ms ]' 'NR == 2 && $1 * 60 + $2 + $4 * 60 + $5 > 0.45 { print "exceeded" }' "\${TMPDIR:-/tmp}/times.$$"; rm "\${TMPDIR:-/tmp}/times.$$"`,
  },
];

async function outputOf(subject: Subject, script: string, changes: Partial<Launch>): Promise<string> {
  const run = await subject.start(script, changes);
  await run.ends();
  return run.seen();
}

/** Gives whether the limit is enforced, or false if the backend refuses it, as it may. Throws if it is ignored. */
async function enforces(subject: Subject, { limits, script }: (typeof TRIALS)[number]): Promise<boolean> {
  let limited: string;
  try {
    limited = await outputOf(subject, script, { limits });
  } catch (error) {
    if (isAgentdError(error) && error.code === "capability_missing") return false;
    throw error;
  }
  expectThat(
    !limited.includes("exceeded"),
    `the limit ${JSON.stringify(limits)} was accepted, and not enforced`,
  );
  // On a busy machine even an unlimited program may get little CPU, so that trial proves nothing without its limit.
  const canExceed = limits.cpus !== undefined || (await outputOf(subject, script, {})).includes("exceeded");
  expectThat(
    canExceed,
    `the trial of ${JSON.stringify(limits)} fails even with no limit, so it shows nothing`,
  );
  return true;
}

function connectScript({ host, port }: { host: string; port: number }): string {
  return `if command -v bash >/dev/null; then bash -c ': </dev/tcp/${host}/${port}' & else nc ${host} ${port} </dev/null & fi
    attempt=$!; (sleep 3; kill $attempt) >/dev/null 2>&1 & wait $attempt && echo reached`;
}

export const CONFINEMENT: readonly Check[] = [
  {
    capability: "resource_limits",
    needs: ["terminal_streaming"],
    name: "enforces each limit that it accepts",
    async run(subject) {
      let enforced = 0;
      for (const trial of TRIALS) enforced += Number(await enforces(subject, trial));
      expectThat(enforced > 0, "it refuses every limit");
    },
  },
  {
    capability: "network_policy",
    needs: ["terminal_streaming"],
    name: "gives an isolated session no network",
    async run(subject) {
      const server = createServer((socket) => socket.on("error", () => undefined).end());
      try {
        await once(server.listen(0, "127.0.0.1"), "listening");
        const { reachable } = subject.options;
        const script = connectScript(reachable ?? { host: "127.0.0.1", port: Object(server.address()).port });
        const reaches = async (network: Launch["network"]): Promise<boolean> =>
          (await outputOf(subject, script, { network })).includes("reached");
        expectThat(!(await reaches("isolated")), "an isolated session reached the network");
        if (!(await reaches(reachable ? undefined : "host"))) {
          throw new NotApplicable("the test port is out of reach even without isolation; set `reachable`");
        }
      } finally {
        server.close();
      }
    },
  },
];
