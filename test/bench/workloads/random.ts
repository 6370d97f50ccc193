/** A seeded generator, so that every run has the same workload. */
export class Random {
  #state = 1;

  below(bound: number) {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * bound);
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.below(choices.length)];
  }
}

export const WORDS =
  `request session worker cache index compile module resolve bundle socket query commit retry
  token upload parser stream config build deploy schema router handler timeout queue started finished`.split(
    /\s+/,
  );
