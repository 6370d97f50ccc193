const REPORT = /\x1b(\[[?>]?[\d;]*(\$y|[Rcnt]|[IO])|\[\?\d+u|[\]P_][^\x07\x1b]*(\x07|\x1b\\))/g;

/** A terminal's input without its answers to queries, which come at no fixed place. */
export function typed(input) {
  return input.replace(REPORT, "");
}
