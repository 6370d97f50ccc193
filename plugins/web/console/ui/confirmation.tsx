import type { ComponentChildren, VNode } from "preact";
import { Button } from "./button.js";
import { Dialog } from "./dialog.js";

interface ConfirmationProps {
  readonly title: string;
  /** The words on the button that does it. */
  readonly verb: string;
  onConfirm(): unknown;
  onClose(): void;
  /** What will be lost. */
  readonly children: ComponentChildren;
}

/** Asks before something that cannot be undone. */
export function Confirmation({ title, verb, onConfirm, onClose, children }: ConfirmationProps): VNode {
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button kind="danger" onClick={onConfirm}>
        {verb}
      </Button>
    </>
  );
  return (
    <Dialog title={title} onClose={onClose} actions={actions}>
      <p>{children}</p>
    </Dialog>
  );
}
