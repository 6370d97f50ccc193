export const RULE = `The first third of the samples is the warm-up. The lowest sample of the last third may exceed
the lowest of the middle third by the allowance at most: a leak raises the floor, and a passing peak does not.`;

export const FEWEST_SAMPLES = 6;

export function judge(samples: number[], allowance: number) {
  const third = Math.floor(samples.length / 3);
  const middle = Math.min(...samples.slice(-2 * third, -third));
  const last = Math.min(...samples.slice(-third));
  return { middle, last, isFlat: last - middle <= allowance };
}
