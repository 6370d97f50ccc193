const ascending = (samples: number[]) => samples.toSorted((a, b) => a - b);

export function median(samples: number[]) {
  const sorted = ascending(samples);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** By nearest rank, so it is a value that occurred. */
export function percentile(samples: number[], percent: number) {
  return ascending(samples)[Math.ceil((samples.length * percent) / 100) - 1];
}
