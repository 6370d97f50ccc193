import type { VNode } from "preact";
import { Hint } from "./hint.js";
import { explain } from "./toasts.js";

/** Why a form was refused. As the last thing in a dialog, it stays in view while the fields scroll. */
export function Refusal({ error }: { error: unknown }): VNode | null {
  if (error === undefined) return null;
  const { text, hint } = explain(error);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a long hint must scroll by keyboard
    <div class="notice bad refusal" role="alert" tabIndex={0}>
      <strong>{text}</strong>
      {hint && <Hint text={hint} />}
    </div>
  );
}
