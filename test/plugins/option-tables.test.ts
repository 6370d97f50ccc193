import { expect, test } from "vitest";
import { jsonSchemaOf } from "../../core/api/validation.js";
import * as docker from "../../plugins/docker/options.js";
import * as broker from "../../plugins/git-broker/options.js";
import * as inProcess from "../../plugins/in-process/options.js";
import * as iterm2 from "../../plugins/iterm2/options.js";
import * as kubernetes from "../../plugins/kubernetes/options.js";
import * as pty from "../../plugins/pty/options.js";
import * as ssh from "../../plugins/ssh/options.js";
import * as tmux from "../../plugins/tmux/options.js";
import * as worktree from "../../plugins/worktree/options.js";
import { tablesOf } from "../surface/manual.js";

const quotedIn = (cell: string) => [...cell.matchAll(/`(.+?)`/g)].map(([, word]) => word);

/** Each key that a page's table names in its first column, with its second column. */
function tableOf(page: string, header: string, nth: number) {
  return new Map(
    tablesOf(`docs/${page}`, header)[nth].flatMap(([keys, second]) =>
      quotedIn(keys).map((key) => [key, second.replaceAll("`", "")]),
    ),
  );
}

/** Each key of a JSON Schema with its own schema. An object's keys stand for it, unless it is `whole`. */
function keysOf(schema, whole: string[], prefix = "") {
  const objects = (schema.anyOf ?? [schema]).filter(({ properties }) => properties);
  return objects.flatMap(({ properties }) =>
    Object.entries(properties).flatMap(([name, inner]) => {
      const key = prefix + name;
      const nested = whole.includes(key) ? [] : keysOf(inner, whole, `${key}.`);
      return nested.length > 0 ? nested : [[key, inner]];
    }),
  );
}

const entryOf = (schema, key: string) => jsonSchemaOf(schema).properties[key].additionalProperties;

test.each([
  ["backends.md", "option", jsonSchemaOf(pty.optionsSchema), []],
  ["backends.md", "option", jsonSchemaOf(tmux.optionsSchema), [], 1],
  ["teams.md", "option", jsonSchemaOf(iterm2.optionsSchema), []],
  ["in-process.md", "option", jsonSchemaOf(inProcess.optionsSchema), []],
  ["docker.md", "option", jsonSchemaOf(docker.optionsSchema), []],
  ["docker.md", "session option", jsonSchemaOf(docker.sessionOptionsSchema), []],
  ["ssh.md", "option", jsonSchemaOf(ssh.optionsSchema), []],
  ["ssh.md", "host option", entryOf(ssh.optionsSchema, "hosts"), []],
  ["ssh.md", "session option", jsonSchemaOf(ssh.sessionOptionsSchema), []],
  ["kubernetes.md", "option", jsonSchemaOf(kubernetes.optionsSchema), ["workspace"]],
  ["kubernetes.md", "session option", jsonSchemaOf(kubernetes.sessionOptionsSchema), []],
  ["git-broker.md", "option", jsonSchemaOf(broker.optionsSchema), []],
  ["git-broker.md", "credential key", entryOf(broker.optionsSchema, "credentials"), ["token", "app.key"]],
  ["git-broker.md", "setting", jsonSchemaOf(broker.settingsSchema), []],
  ["worktrees.md", "option", jsonSchemaOf(worktree.optionsSchema), []],
  ["worktrees.md", "setting", jsonSchemaOf(worktree.settingsSchema), []],
])(
  "in %s, the table of each %s has exactly the schema's keys, and its defaults",
  (page, header, schema, whole, nth = 0) => {
    const table = tableOf(page, header, nth);
    const keys = keysOf(schema, whole);
    expect([...table.keys()].sort()).toEqual(keys.map(([key]) => key).sort());
    if (!["option", "host option"].includes(header)) return;
    for (const [key, { default: usual }] of keys)
      if (usual !== undefined)
        expect(table.get(key), key).toBe(typeof usual === "object" ? "none" : String(usual));
  },
);
