import { spawnSync } from "node:child_process";
import { availableParallelism, cpus, machine, release, totalmem, type } from "node:os";
import type { Row, Target } from "./measure.js";
import { median } from "./statistics.js";

const HOLDS: Record<Target["is"], (value: number, bound: number) => boolean> = {
  "at least": (value, bound) => value >= bound,
  above: (value, bound) => value > bound,
  "at most": (value, bound) => value <= bound,
  under: (value, bound) => value < bound,
};

export const versions = new Map<string, string>();

/** Names a peer's version under the table. */
export function noteVersion(peer: string, version: string) {
  versions.set(peer, version);
}

export const figure = (value: number) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

export const tableLine = (cells: string[]) => `| ${cells.join(" | ")} |`;

export const tableHead = (titles: string[]) => `${tableLine(titles)}\n|${"---|".repeat(titles.length)}`;

function summary(samples: number[], unit: string) {
  const range = `(${figure(Math.min(...samples))}–${figure(Math.max(...samples))})`;
  return `${figure(median(samples))} ${unit}${samples.length > 1 ? ` ${range}` : ""}`;
}

function verdict({ samples }: Row, { is, bound, times }: Target) {
  if (times && !samples[times]) return `not judged: no ${times}`;
  const [own, base] = [median(Object.values(samples)[0]), times ? median(samples[times]) : 1];
  // A difference of two readings can come out so, and would then be under any bound.
  if (own < 0 || base <= 0) return "not judged: lost in the noise";
  const value = own / base;
  return `${times ? `${figure(value)}×, ` : ""}${HOLDS[is](value, bound) ? "met" : "**missed**"}`;
}

export const HEAD = tableHead(["measure", "agentd", "beside it", "target", "result"]);

export function lineOf(row: Row) {
  const { name, unit, samples, targets } = row;
  const [[, own], ...others] = Object.entries(samples);
  return tableLine([
    name,
    summary(own, unit),
    others.map(([other, theirs]) => `${other}: ${summary(theirs, unit)}`).join("<br>"),
    targets.map(({ is, bound, times }) => `${is} ${bound}${times ? `× ${times}` : ` ${unit}`}`).join("<br>"),
    targets.map((target) => verdict(row, target)).join("<br>"),
  ]);
}

export function describeMachine() {
  const git = spawnSync("git", ["describe", "--always", "--dirty"], { cwd: import.meta.dirname });
  const hardware = `${cpus()[0]?.model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const software = [
    `agentd ${git.status === 0 ? String(git.stdout).trim() : "of an unknown commit"}`,
    `Node.js ${process.versions.node}`,
    ...[...versions].map((entry) => entry.join(" ")),
  ];
  return `${hardware}; ${type()} ${release()} on ${machine()}.\n${software.join(", ")}.`;
}
