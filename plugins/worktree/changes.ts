import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fieldsOf, type Git } from "./git.js";
import { gitOf, type Worktree } from "./records.js";

interface ChangedFile {
  path: string;
  old_path: string | null;
  status: string;
  /** Null for a binary file. */
  additions: number | null;
  deletions: number | null;
  /** Null past the size limit. It is base64 if its bytes are not UTF-8. */
  patch: string | null;
  encoding: "utf8" | "base64";
}

/** A worktree's changes against its base. The files' patches, joined, are one that `git apply` takes. */
export interface Changes {
  branch: string;
  base: string;
  commits: { id: string; subject: string }[];
  files: ChangedFile[];
  truncated: boolean;
}

const MAX_FILES = 10_000;
const STATUSES: Readonly<Record<string, string>> = {
  A: "added",
  D: "deleted",
  R: "renamed",
  T: "type_changed",
};

/** Calls `read` with a Git whose throw-away index and objects hold the working files as they are now. */
async function withSnapshot<T>(worktree: Worktree, read: (git: Git) => Promise<T>): Promise<T> {
  const scratch = await mkdtemp(join(tmpdir(), "agentd-diff-"));
  try {
    const index = join(scratch, "index");
    // Git tells by the index's own time which entries it cannot trust.
    await cp(join(worktree.gitDir, "index"), index, { preserveTimestamps: true, dereference: true });
    const git = (await gitOf(worktree).withTrustedFilters()).withVariables({
      GIT_INDEX_FILE: index,
      GIT_OBJECT_DIRECTORY: scratch,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(worktree.repository, "objects")),
    });
    // Latin-1 carries any name's bytes. Copied files are the user's, and often secrets.
    const names = async (...flags: string[]) =>
      fieldsOf((await git.bytes(["ls-files", "-z", ...flags])).toString("latin1"));
    const fresh = (await names("--others", "--exclude-standard")).filter(
      (name) => !Object.hasOwn(worktree.copied, Buffer.from(name, "latin1").toString()),
    );
    const input = Buffer.from(
      [...(await names("--cached")), ...fresh].map((name) => `${name}\0`).join(""),
      "latin1",
    );
    // Unlike `git add`, this starts no git inside a submodule, which has a config of its own.
    await git.bytes(
      ["update-index", "--add", "--remove", "--replace", "--ignore-skip-worktree-entries", "-z", "--stdin"],
      { input },
    );
    return await read(git);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Against the point where the branch left its base. Past `maxBytes` of patch, files come without theirs. */
export function changesOf(worktree: Worktree, maxBytes: number): Promise<Changes> {
  return withSnapshot(worktree, async (git) => {
    const { ref, commit } = worktree.base;
    const base =
      (await git.maybe("merge-base", "HEAD", commit, ...(ref && (await git.commitOf(ref)) ? [ref] : []))) ??
      commit;
    const diff = ["diff-index", "--cached", "-M", "--no-ext-diff", "--no-textconv", "--submodule=short"];
    const files = filesOf(await git.text(...diff, "-z", "--raw", "--numstat", base, "--"));
    const patch = await git.bytes([...diff, "-p", "--binary", base, "--"], { maxBytes });
    const sections = patch
      .subarray(0, maxBytes)
      .toString("latin1")
      .split(/(?<=\n)(?=diff --git )/);
    if (patch.length > maxBytes) sections.pop();
    for (const file of files) {
      // Git writes a change of type as a deletion and an addition.
      const count = file.status === "type_changed" ? 2 : 1;
      if (sections.length < count) break;
      const bytes = Buffer.from(sections.splice(0, count).join(""), "latin1");
      file.encoding = Buffer.from(bytes.toString()).equals(bytes) ? "utf8" : "base64";
      file.patch = bytes.toString(file.encoding);
    }
    const log = await git.text("log", "-z", "-n1000", "--format=%H %s", `${base}..HEAD`, "--");
    return {
      branch: worktree.branch,
      base,
      commits: fieldsOf(log).map((line) => ({
        id: line.slice(0, line.indexOf(" ")),
        subject: line.slice(line.indexOf(" ") + 1),
      })),
      files: files.slice(0, MAX_FILES),
      truncated: patch.length > maxBytes || files.length > MAX_FILES,
    };
  });
}

/** Reads `--raw --numstat -z`: all the raw entries, then the counts in the same order. */
function filesOf(output: string): ChangedFile[] {
  const fields = fieldsOf(output).reverse();
  const next = () => fields.pop() ?? "";
  const files: ChangedFile[] = [];
  while (fields.at(-1)?.startsWith(":")) {
    const status = STATUSES[next().split(" ")[4]?.[0] ?? ""] ?? "modified";
    const old_path = status === "renamed" ? next() : null;
    files.push({
      path: next(),
      old_path,
      status,
      additions: null,
      deletions: null,
      patch: null,
      encoding: "utf8",
    });
  }
  for (const file of files) {
    const [added, deleted] = next().split("\t");
    if (file.old_path !== null) fields.length -= 2;
    if (added === "-") continue;
    file.additions = Number(added);
    file.deletions = Number(deleted);
  }
  return files;
}
