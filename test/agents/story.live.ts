import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { goLive } from "./live.js";
import { answerTo } from "./model.js";
import { PROMPTS, playStory } from "./story.js";
import { CASES } from "./subjects.js";
import { saveTranscript } from "./transcript.js";

const TAP = join(import.meta.dirname, "programs/tap.mjs");

const SHAPES = [
  (n: number) => `Answer p${n}`,
  (n: number) => `Two lines,\nthen p${n}`,
  (n: number) => `A "list" of $things & 'more':\n\n- naïve ✓\n- 日本語\n\nends with p${n}`,
  (n: number) => `${"A long line that wraps. ".repeat(60)}It ends with p${n}`,
  (n: number) => `${"One of many lines\n".repeat(40)}and then p${n}`,
];

for (const { subject, mode, title } of CASES) {
  describe(title, () => {
    test("works, asks, survives restarts and resumes", async () => {
      const { model, stage, site, request } = await goLive(subject, mode);
      const command = [process.execPath, TAP, stage.root, JSON.stringify(request.command)];
      const spent: (typeof model.spent)[] = [];
      await stage.watch(() =>
        playStory(
          stage,
          { ...request, command },
          {
            reportsCost: subject.reportsCost,
            held: () => expect.poll(() => model.isHolding).toBe(true),
            release: () => model.release(),
            spent() {
              spent.push({ ...model.spent });
              Object.assign(model.spent, { input_tokens: 0, output_tokens: 0 });
              return spent.at(-1);
            },
          },
        ),
      );
      expect(readdirSync(stage.cwd).filter((name) => name.endsWith(".txt"))).toEqual(["approved.txt"]);
      expect(model.questions.map(({ prompts }) => prompts.at(-1))).toEqual(Object.values(PROMPTS));
      expect(model.questions.at(-1)?.prompts).toContain(PROMPTS.slow);
      if (process.env.AGENTD_TEST_RECORD)
        saveTranscript(subject, site, stage.root, { args: request.args, spent });
    });

    test("submits 50 of 50 prompts, once each and in order", async () => {
      const { model, stage, request } = await goLive(subject, mode);
      const { sessions, messages } = stage.daemon.client;
      const prompts = Array.from({ length: 10 }).flatMap((_, round) =>
        SHAPES.map((shape, n) => shape(round * SHAPES.length + n)),
      );
      await stage.watch(async () => {
        const { id } = await sessions.create(request);
        const sent = [];
        for (const text of prompts) sent.push(await messages.send(id, { text }));
        for (const message of sent)
          expect(await messages.get(id, message.id, { wait_ms: 60_000 })).toMatchObject({
            state: "done",
            result: answerTo(message.text),
          });
        expect(model.questions.map((question) => question.prompts.at(-1))).toEqual(prompts);
        await expect.poll(async () => (await sessions.get(id)).usage).toMatchObject(model.spent);
      });
    });
  });
}
