import { z } from "agentd/plugin";

const bodySchema = z.object({ error: z.object({ message: z.string() }) });

function wordsOf(message: string): string {
  try {
    return bodySchema.parse(JSON.parse(message)).error.message;
  } catch {
    return message;
  }
}

/** Why a turn failed, for a reader. Codex passes some of the API's answers on as JSON. */
export function failureOf(message: string): string {
  const words = wordsOf(message);
  return /\b401 Unauthorized\b/.test(words) ? `${words} (to sign in, run \`codex login\`)` : words;
}
