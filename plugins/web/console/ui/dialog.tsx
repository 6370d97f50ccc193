import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "./button.js";

interface DialogProps {
  readonly title: string;
  onClose(): void;
  /** With it, the content is a form. */
  onSubmit?(): unknown;
  readonly actions?: ComponentChildren;
  readonly children: ComponentChildren;
}

/** A modal that is open for as long as it is drawn. Give `autofocus` to what should have the focus first. */
export function Dialog({ title, onClose, onSubmit, actions, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () =>
      void setTimeout(
        () => document.activeElement === document.body && opener instanceof HTMLElement && opener.focus(),
      );
  }, []);
  function submit(event: Event): void {
    event.preventDefault();
    onSubmit?.();
  }
  return (
    <dialog ref={dialog} class="dialog" aria-labelledby={heading} onClose={onClose}>
      <form onSubmit={submit}>
        <div class="dialog-head">
          <h2 id={heading}>{title}</h2>
          <Button kind="quiet" icon={X} label="Close" onClick={onClose} />
        </div>
        <div class="dialog-body">{children}</div>
        {actions && <div class="dialog-actions">{actions}</div>}
      </form>
    </dialog>
  );
}
