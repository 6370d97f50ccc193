import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setStage } from "../../agents/stage.js";
import { playStory } from "../../agents/story.js";
import { CASES } from "../../agents/subjects.js";
import { headingOf, transcriptOf } from "../../agents/transcript.js";
import { ROOT } from "../../support/scratch.js";

const STAND_IN = join(ROOT, "test/agents/programs/stand-in.mjs");

// After a change to what an adapter sends, record again: AGENTD_TEST_RECORD=1 npm run test:agents
for (const { subject, mode, title } of CASES) {
  test(`${title} works, asks, survives restarts and resumes, as its real CLI was recorded`, async () => {
    const transcript = transcriptOf(subject, mode);
    const { args, spent } = headingOf(transcript);
    const stage = await setStage();
    const command = [process.execPath, STAND_IN, stage.root, transcript];
    const backstage = { ...subject, held: async () => {}, release: () => {}, spent: () => spent.shift() };
    const mismatch = join(stage.root, "mismatch");
    await stage
      .watch(() => playStory(stage, { ...stage.request(subject.name, mode), command, args }, backstage))
      .finally(() => expect(existsSync(mismatch) ? readFileSync(mismatch, "utf8") : "").toBe(""));
  });
}
