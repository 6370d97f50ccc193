import type { Json } from "../../api/history.js";
import { type Check, expectThat, IDLE, NotApplicable } from "../check.js";
import type { Run } from "../run.js";
import type { Subject } from "../subject.js";
import { restart } from "./persistence.js";

/** A checksum, as a screen would wrap a long line. */
const WHERE = 'echo "at <$({ uname -n; id -u; pwd; echo "$HOME"; } | cksum)>"';
const TICKING = 'i=0; while :; do i=$((i + 1)); echo "tick $i."; sleep 0.1; done';

function requireCompanions({ backend }: Subject): void {
  if (!backend.opensCompanions && !backend.local) throw new NotApplicable("it opens no companions");
}

/** As the core would after a restart: from the stored handle, without the parent's options. */
function startBeside(subject: Subject, parent: Run, script: string): Promise<Run & { readonly id: string }> {
  if (!subject.backend.opensCompanions) return subject.start(script);
  const { handle } = parent.process;
  expectThat(handle !== undefined, "the backend declares opensCompanions, and its process has no handle");
  const stored: Json = JSON.parse(JSON.stringify(handle));
  return subject.start(script, { parent: stored, options: undefined });
}

const placeOf = async (run: Run): Promise<string | undefined> => (await run.shows(/at <([^>]*)>/))[1];

async function expectSamePlace(parent: Run, companion: Run): Promise<void> {
  expectThat(
    (await placeOf(companion)) === (await placeOf(parent)),
    "the companion's host, user, folder or home is not its parent's",
  );
}

/** Two more ticks, as one may have been on its way. */
async function expectStillRunning(parent: Run): Promise<void> {
  const ticks = (): number => parent.output.toString().split("tick").length;
  const before = ticks();
  await parent.until("the parent to go on", () => parent.exit ?? (ticks() > before + 1 || undefined));
  expectThat(!parent.exit, "the parent ended with its companion");
}

export const COMPANIONS: readonly Check[] = [
  {
    name: "opens a companion in its parent's place, and stops it alone",
    needs: ["terminal_streaming"],
    async run(subject) {
      requireCompanions(subject);
      const parent = await subject.start(`${WHERE}; ${TICKING}`);
      await parent.shows(/tick/);
      const companion = await startBeside(subject, parent, `${WHERE}; echo "id $AGENTD_SESSION."; ${IDLE}`);
      await expectSamePlace(parent, companion);
      const [, id] = await companion.shows(/id (\w*)\./);
      expectThat(id === companion.id, "the companion did not get its own variables");

      await subject.inTime("stop()", companion.process.stop());
      await companion.ends();
      await subject.inTime("release()", companion.process.release?.());
      await expectStillRunning(parent);
    },
  },
  {
    capability: "persistence",
    name: "opens a companion of a process that it found again",
    needs: ["terminal_streaming"],
    async run(subject) {
      requireCompanions(subject);
      const first = await subject.start(`${WHERE}; ${IDLE}`);
      await first.shows(/ready/);
      const parent = await restart(subject, first);
      await expectSamePlace(first, await startBeside(subject, parent, `${WHERE}; ${IDLE}`));
    },
  },
];
