import { useEffect, useState } from "preact/hooks";
import { connections } from "./store.js";

export interface Loaded<T> {
  /** Undefined until the first answer. It is kept while a reload is under way. */
  readonly value: T | undefined;
  readonly error: unknown;
  reload(): void;
}

/** Loads something, and again when `key` changes or the console has reconnected. */
export function useLoad<T>(key: string, load: (signal: AbortSignal) => Promise<T>): Loaded<T> {
  const [outcome, setOutcome] = useState<{ key: string; value?: T; error?: unknown }>({ key });
  const [round, setRound] = useState(0);
  useEffect(() => {
    const stale = new AbortController();
    load(stale.signal).then(
      (value) => stale.signal.aborted || setOutcome({ key, value }),
      (error: unknown) => stale.signal.aborted || setOutcome({ key, error }),
    );
    return () => stale.abort();
  }, [key, round, connections.value]);
  const { value, error } = outcome.key === key ? outcome : { value: undefined, error: undefined };
  return { value, error, reload: () => setRound((earlier) => earlier + 1) };
}
