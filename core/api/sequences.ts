const LONGEST_UNFINISHED = 8192;

/** The source of a pattern for what follows ESC in a control sequence, such as a colour or a cursor key. */
export const CSI = String.raw`\[[0-?]*[ -/]*[@-~]`;

/** Sequences that set colours and styles. */
export const COLOURS = /\x1b\[[\d;:]*m/g;

/** A string, such as a title, that the next sequence ends. `splitUnfinished` may have taken that one off. */
const CUT_SHORT = String.raw`[\]PX^_][^\x07\x1b\x18\n]{0,${LONGEST_UNFINISHED - 2}}(?=\x1b?$)`;

/** Any whole escape sequence. None goes past a line, so a stray beginning of one swallows nothing. */
export const SEQUENCE = new RegExp(
  String.raw`\x1b(?:${CSI}|[\]PX^_][^\x07\x1b\x18\n]*(?:\x07|\x1b\\|\x18|(?=\x1b[^\\]))|${CUT_SHORT}|[ -/]+[0-~]|[0-OQ-WYZ\\\x60-~])`,
  "g",
);

/** As Node.js's `stripVTControlCharacters`, which takes quadratic time on some text. */
export const withoutSequences = (text: string): string => text.replace(SEQUENCE, "");

const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\x18\n]*\x1b?|[ -/]*)$/;

/** Splits text before an escape sequence whose end has not come yet. One that goes on for too long is taken as text. */
export function splitUnfinished(text: string): [whole: string, unfinished: string] {
  const unfinished = UNFINISHED.exec(text.slice(-LONGEST_UNFINISHED))?.[0] ?? "";
  return [text.slice(0, text.length - unfinished.length), unfinished];
}

/** What a terminal answers by typing: queries for its kind, status, modes and colours. */
export const QUERY = /\x1b(?:\[[?>=]?[\d;]*(?:[cn]|\$p)|\][\d;]+\?|P[$+]q|Z)/;

/** The queries that programs wait on, at the very end of some output. */
export const TRAILING_QUERIES = /(?:\x1b\[[?>=]?[\d;]*(?:[cnu]|\$p)|\x1b\][\d;]+\?(?:\x07|\x1b\\))+$/;
