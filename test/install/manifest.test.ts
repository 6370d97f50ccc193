import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import lockfile from "../../package-lock.json" with { type: "json" };

const locked = Object.entries(lockfile.packages).map(([path, entry]) => ({
  name: path.split("node_modules/").at(-1),
  ...entry,
}));

test("the lockfile names no registry", () => {
  expect(locked.filter(({ resolved }) => resolved)).toEqual([]);
});

test("zod and Hono, which plugins get from agentd/plugin, are at the promised major versions", () => {
  expect(manifest.dependencies).toMatchObject({
    zod: expect.stringMatching(/^\^4\./),
    hono: expect.stringMatching(/^\^4\./),
  });
});

// .ci/prepare says why.
test("each optional package that is for one system, or compiles, is repeated as agentd's own", () => {
  const fallible = locked.filter(
    ({ dev, optional, os, hasInstallScript }) => !dev && optional && (os || hasInstallScript),
  );
  expect(fallible.map(({ name }) => name)).toEqual(Object.keys(manifest.optionalDependencies));
});
