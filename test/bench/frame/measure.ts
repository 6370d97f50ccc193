import { MissingError } from "./missing.js";
import type { Scope } from "./scope.js";
import { median } from "./statistics.js";

/** What a measure is given. Its scope closes when it returns. */
export interface Run {
  scope: Scope;
  rounds: number;
  /** Asks for smaller workloads. */
  quick: boolean;
}

/** A bound on the first contender's median: in the row's unit, or as a multiple of another's median. */
export interface Target {
  is: "at least" | "above" | "at most" | "under";
  bound: number;
  times?: string;
}

/** One sample a round, by contender. The first contender is the one that is judged. */
export type Samples = Record<string, number[]>;

export interface Row {
  name: string;
  unit: string;
  samples: Samples;
  targets: Target[];
}

/** The default export of each file in `measures/`. */
export type Measure = (run: Run) => Promise<Row[]>;

/** Gives one sample. Its scope closes before the next contender's turn. */
export type Trial<T = number> = (scope: Scope) => Promise<T>;

/** Runs each trial once a round. Another goes first in each. */
async function inRounds<T>(scope: Scope, rounds: number, trials: Record<string, Trial<T>>) {
  const names = Object.keys(trials);
  const samples = mapValues(trials, (): T[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const turn of names.keys()) {
      const name = names[(round + turn) % names.length];
      samples[name].push(await scope.within(trials[name]));
    }
  }
  return samples;
}

/** Takes the run's rounds, after one to warm up. */
export async function interleave<T = number>({ scope, rounds }: Run, trials: Record<string, Trial<T>>) {
  await inRounds(scope, 1, trials);
  return inRounds(scope, rounds, trials);
}

/** For slow trials that each start a daemon, and so have nothing to warm up. */
export function fromCold<T = number>(run: Run, trials: Record<string, Trial<T>>) {
  return inRounds(run.scope, coldRounds(run), trials);
}

export const coldRounds = ({ rounds, quick }: Omit<Run, "scope">) => (quick ? 1 : Math.min(rounds, 3));

/** One figure's samples, from trials that give several. */
export function pick<T>(results: Record<string, T[]>, figure: keyof T) {
  return mapValues(results, (rounds) => rounds.map((round) => Number(round[figure])));
}

export function mapValues<T, U>(record: Record<string, T>, change: (value: T) => U) {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));
}

/** Starts the contenders, in order, and leaves out with a notice those that this machine lacks. */
export async function available<T>(scope: Scope, starts: Record<string, (scope: Scope) => Promise<T>>) {
  const started: Record<string, T> = {};
  for (const [name, start] of Object.entries(starts)) {
    try {
      started[name] = await start(scope);
    } catch (error) {
      if (!(error instanceof MissingError)) throw error;
      console.error(`Going on without ${name}: ${error.message}`);
    }
  }
  return started;
}

/** How many milliseconds `work` takes. */
export async function timed(work: () => unknown) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Does `work` so many times, one after another. */
export async function repeat<T>(count: number, work: () => Promise<T>) {
  const results: T[] = [];
  while (results.length < count) results.push(await work());
  return results;
}

export async function medianOf(count: number, sample: () => Promise<number>) {
  return median(await repeat(count, sample));
}
