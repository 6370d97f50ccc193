import { useState } from "preact/hooks";

interface Choice {
  readonly chosen: number;
  /** For the search field's `onKeyDown`. */
  move(event: KeyboardEvent): void;
  reset(): void;
}

/** The place in a list of `length` that Up and Down move round, while the focus stays in a search field. */
export function useChoice(length: number): Choice {
  const [chosen, setChosen] = useState(0);
  function move(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: length - 1 }[event.key];
    if (step === undefined || length === 0) return;
    event.preventDefault();
    setChosen((chosen + step) % length);
  }
  return { chosen, move, reset: () => setChosen(0) };
}
