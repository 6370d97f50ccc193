import type { ComponentChildren, VNode } from "preact";

/** A form control with its label. With `inline`, a checkbox goes before the text. */
export function Field({
  label,
  hint,
  inline,
  children,
}: {
  label: string;
  hint?: string;
  inline?: boolean;
  children: ComponentChildren;
}): VNode {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is its child
    <label class={inline ? "field inline" : "field"}>
      <span class="field-label">{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}
