/** Settles as `work` does, or with what `late` returns or throws if `work` takes longer than `ms`. */
export async function within<T, L>(ms: number, work: T | Promise<T>, late: () => L): Promise<T | L> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const expired = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, ms);
  }).then(late);
  try {
    return await Promise.race([work, expired]);
  } finally {
    clearTimeout(timer);
  }
}

/** As `within`, and late is an error: `failure`, followed by the time that was allowed. */
export function failAfter<T>(ms: number, work: T | Promise<T>, failure: string): Promise<T> {
  return within(ms, work, () => {
    throw new Error(`${failure} within ${ms / 1000} s`);
  });
}

/** A promise with its settling functions, as `Promise.withResolvers` gives from Node.js 22. */
export interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

/** Makes a promise that is settled from outside. */
export function deferred<T = void>(): Deferred<T> {
  let settle!: Omit<Deferred<T>, "promise">;
  const promise = new Promise<T>((resolve, reject) => {
    settle = { resolve, reject };
  });
  return { promise, ...settle };
}
