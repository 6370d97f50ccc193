import type { Tool } from "@modelcontextprotocol/sdk/types.js";
import { beforeAll, expect, test } from "vitest";
import { sharedDaemon } from "../../support/daemon.js";
import { tablesOf } from "../../surface/manual.js";
import { connectModel, overHttp } from "./model.js";

const daemon = sharedDaemon({ backend: "pty" });
let tools: Tool[];
beforeAll(async () => {
  const { client } = await connectModel(overHttp(daemon));
  ({ tools } = await client.listTools());
  await client.close();
});

/** Clients' settings and people's prompts name these. Add to them with `npx vitest run mcp/surface --update`, and change none. */
test("the tools' names and inputs are those that were released", async () => {
  const withoutWording = (key: string, value: unknown) => (key === "description" ? undefined : value);
  const blocks = tools.map(({ name, inputSchema: { properties, $schema, ...rest } }) => {
    const lines = Object.entries(properties).map(
      ([argument, schema]) => `  ${argument} ${JSON.stringify(schema, withoutWording)}\n`,
    );
    return `${name} ${JSON.stringify(rest)}\n${lines.sort().join("")}`;
  });
  await expect(blocks.sort().join("\n")).toMatchFileSnapshot("tools.txt");
});

test("the manual's tables have every tool and argument, with those that are required in bold", () => {
  const documented = tablesOf("docs/mcp.md", "tool")
    .flat()
    .map(([name, listed]) => [name, (listed.match(/(\*\*)?`\w+`/g) ?? []).sort()]);
  const served = tools.map(({ name, inputSchema: { properties, required = [] } }) => [
    `\`${name}\``,
    Object.keys(properties)
      .map((argument) => `${required.includes(argument) ? "**" : ""}\`${argument}\``)
      .sort(),
  ]);
  expect(documented).toEqual(served);
});
