import { writeSync } from "node:fs";
import { type Logger as Pino, pino } from "pino";
import type { Settings } from "../../config/schema.js";
import { errnoOf } from "../api/errors.js";

const SECRET_KEYS = ["env", "token", "authorization", "cookie", "password", "secret", "apiKey", "api_key"];
const BEARER = /\b(Bearer +)[\w.~+/=-]+/gi;
const REDACTED = "[redacted]";

/** Takes each line of the daemon's log. */
export type LogDestination = (line: string) => void;

/** A log that cannot be written, to a full disk or a closed pipe, must not take the sessions with it. */
export const toStandardError: LogDestination = (line) => {
  try {
    writeSync(2, line);
  } catch (error) {
    if (errnoOf(error) === undefined) throw error;
  }
};

/** JSON lines, with the owner token, bearer credentials and fields that are named like secrets taken out. */
export function createLogger(
  settings: Settings["log"],
  ownerToken: string,
  destination: LogDestination,
): Pino {
  const escapedToken = JSON.stringify(ownerToken).slice(1, -1);
  // A token as short as a word would garble every line that has the word.
  const scrub = (line: string): string =>
    ownerToken.length < 8 ? line : line.replaceAll(escapedToken, REDACTED);
  return pino(
    {
      level: settings.level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      redact: { paths: SECRET_KEYS.flatMap((key) => [key, `*.${key}`, `*.*.${key}`]), censor: REDACTED },
    },
    { write: (line) => destination(scrub(line).replace(BEARER, `$1${REDACTED}`)) },
  );
}
