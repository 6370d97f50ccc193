import { expect, test } from "vitest";
import { z } from "zod";
import { check, describeMistake } from "../../../core/api/validation.js";

test("each unknown key is told once, also in a list or a union", async () => {
  const hook = z.strictObject({ url: z.string().optional() });
  const schema = z.strictObject({ hooks: z.array(hook), spare: z.union([z.null(), hook]) });
  const { mistakes } = await check(schema, { remarks: 1, hooks: [{}, { urll: "x" }], spare: { uri: "x" } });
  expect(mistakes.map(describeMistake)).toEqual([
    "remarks: unknown key",
    "hooks[1].urll: unknown key",
    expect.stringMatching(/^spare.*uri/),
  ]);
  expect(mistakes[1].hint).toContain('Did you mean "url"');
});
