import type { z } from "zod";
import { ROLE_HEADER } from "../../api/roles.js";
import { isRecord, jsonSchemaOf } from "../../api/validation.js";
import { VERSION } from "../../api/version.js";
import type { LoadedPlugin } from "../../plugin/loaded-plugin.js";
import { admitsGuests, type Route } from "../route.js";
import { answerSchemas, namedSchemas, reference } from "./schemas.js";

const TEXT = { type: "string" };

const json = (schema: object | undefined): object => ({ content: { "application/json": { schema } } });

const HEALTH = {
  operationId: "get_health",
  summary: "Show that the daemon answers",
  security: [],
  responses: {
    200: {
      description: "It does.",
      ...json({ type: "object", properties: { status: { ...TEXT, const: "ok" } }, required: ["status"] }),
    },
  },
};

function parametersOf({ path, query, idempotent, gives }: Route): object[] {
  const { properties } = query ? jsonSchemaOf(query) : { properties: {} };
  const header = (name: string, description: string): object => ({
    name,
    in: "header",
    description,
    schema: TEXT,
  });
  return [
    ...[...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
      name,
      in: "path",
      required: true,
      description:
        name === "id" && !path.startsWith("/v1/approvals") ? "Its id, or its exact name." : "Its id.",
      schema: TEXT,
    })),
    ...(idempotent ? [header("Idempotency-Key", "A retry with the same key does nothing twice.")] : []),
    ...(gives === "text/event-stream" ? [header("Last-Event-ID", "The last event that was seen.")] : []),
    ...Object.entries(isRecord(properties) ? properties : {}).map(([name, schema]) => ({
      name,
      in: "query",
      schema,
    })),
  ];
}

/** OpenAPI 3.1 has no words for what a stream carries, so `x-event` and `x-frames` name its schemas. */
function responsesOf({ gives, frames, statuses = { 200: "Done." } }: Route, answers: Answers): object {
  let content: object | undefined;
  if (typeof gives === "object") content = json(answers.get(gives));
  else if (gives) {
    const events = gives === "text/event-stream" && { "x-event": reference("Event") };
    content = { content: { [gives]: { schema: TEXT, ...events } } };
  }
  return {
    ...(frames && {
      101: {
        description: "The WebSocket is open.",
        "x-frames": { server: reference(frames.server), client: frames.client && reference(frames.client) },
      },
    }),
    ...Object.fromEntries(
      Object.entries(content ? statuses : {}).map(([status, description]) => [
        status,
        { description, ...content },
      ]),
    ),
    default: { description: "A refusal or a failure.", ...json(reference("Error")) },
  };
}

type Answers = ReadonlyMap<z.ZodType, object | undefined>;

function operationOf(route: Route, answers: Answers): object {
  const { method, path, summary, role, body } = route;
  return {
    operationId: method.toLowerCase() + path.replace("/v1", "").replace(/\W+/g, "_"),
    summary,
    "x-role": role,
    ...(admitsGuests(route) && { "x-share-link": true }),
    parameters: parametersOf(route),
    ...(body && { requestBody: { required: !body.safeParse({}).success, ...json(jsonSchemaOf(body)) } }),
    responses: responsesOf(route, answers),
  };
}

/** The OpenAPI 3.1 document. */
export function openApiDocument(routes: readonly Route[], plugins: readonly LoadedPlugin[]): object {
  const answers = answerSchemas(routes.flatMap(({ gives }) => (typeof gives === "object" ? [gives] : [])));
  const paths: Record<string, Record<string, object>> = { "/health": { get: HEALTH } };
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route, answers) };
  }
  return {
    openapi: "3.1.0",
    info: {
      title: "agentd",
      version: VERSION,
      description: `A later release may add fields to any answer, and values to any \`enum\` in one. \`x-role\` is an operation's least role, and the header \`${ROLE_HEADER}: agent\` narrows a person's token to the agent role.`,
      license: { name: "MIT", identifier: "MIT" },
    },
    servers: [{ url: ".." }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: namedSchemas(plugins),
    },
  };
}
