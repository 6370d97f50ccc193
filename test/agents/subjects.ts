import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";
import type { Subject } from "./subject.js";

export const SUBJECTS: readonly Subject[] = [claude, codex, gemini];

export const CASES = SUBJECTS.flatMap((subject) =>
  (["structured", "terminal"] as const).map((mode) => ({ subject, mode, title: `${subject.name} ${mode}` })),
);
