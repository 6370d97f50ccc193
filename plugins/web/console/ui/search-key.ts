import type { RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";

/** Gives the ref for a view's search field, to which `/` then goes. */
export function useSearchKey(): RefObject<HTMLInputElement | null> {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    function pressed(event: KeyboardEvent): void {
      const { key, target, ctrlKey, metaKey } = event;
      const isTyping = target instanceof Element && target.closest("input, textarea, select, dialog");
      if (key !== "/" || ctrlKey || metaKey || isTyping) return;
      event.preventDefault();
      field.current?.focus();
      field.current?.select();
    }
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, []);
  return field;
}
