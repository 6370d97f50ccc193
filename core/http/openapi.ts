import { z } from "zod";
import { ERRORS } from "../api/errors.js";
import { eventSchema } from "../api/history.js";
import { sessionSchema } from "../api/session.js";
import { isRecord, jsonSchemaOf } from "../api/validation.js";
import type { LoadedPlugin } from "../plugin/loaded-plugin.js";
import type { Route } from "./route.js";

const errorSchema = z.object({
  error: z.object({
    code: z.string().describe(`One of ${Object.keys(ERRORS).join(", ")}; or a plugin's own.`),
    message: z.string(),
    hint: z.string().optional(),
  }),
});

const reference = (name: string): object => ({ $ref: `#/components/schemas/${name}` });
const json = (schema: object): object => ({ content: { "application/json": { schema } } });

function parametersOf({ path, query, idempotent }: Route): object[] {
  const { properties } = query ? jsonSchemaOf(query) : { properties: {} };
  const text = { type: "string" };
  return [
    ...[...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
      name,
      in: "path",
      required: true,
      description:
        name === "id" && !path.startsWith("/v1/approvals") ? "Its id, or its exact name." : "Its id.",
      schema: text,
    })),
    idempotent && {
      name: "Idempotency-Key",
      in: "header",
      description: "A retry with the same key does nothing twice.",
      schema: text,
    },
    ...Object.entries(isRecord(properties) ? properties : {}).map(([name, schema]) => ({
      name,
      in: "query",
      schema,
    })),
  ].filter((parameter) => typeof parameter === "object");
}

function operationOf(route: Route): object {
  const { method, path, summary, role, body, gives } = route;
  const statuses =
    route.statuses ?? (gives === "websocket" ? { 101: "The WebSocket is open." } : { 200: "Done." });
  let content: object = {};
  if (typeof gives !== "string")
    content = json(gives === sessionSchema ? reference("Session") : jsonSchemaOf(gives));
  else if (gives !== "websocket") content = { content: { [gives]: { schema: { type: "string" } } } };
  return {
    operationId: method.toLowerCase() + path.replace("/v1", "").replace(/\W+/g, "_"),
    summary,
    "x-role": role,
    parameters: parametersOf(route),
    ...(body && { requestBody: json(jsonSchemaOf(body)) }),
    responses: {
      ...Object.fromEntries(
        Object.entries(statuses).map(([status, description]) => [status, { description, ...content }]),
      ),
      default: { description: "A refusal or a failure.", ...json(reference("Error")) },
    },
  };
}

/** The OpenAPI 3.1 document. A backend's `options` are the schema `SessionOptions.<name>`, and a plugin's `with` is `SessionSettings.<name>`. */
export function openApiDocument(
  routes: readonly Route[],
  plugins: readonly LoadedPlugin[],
  version: string,
): object {
  const paths: Record<string, Record<string, object>> = {
    "/health": {
      get: {
        operationId: "get_health",
        summary: "Show that the daemon answers",
        security: [],
        responses: {
          200: { description: "It does.", ...json(jsonSchemaOf(z.object({ status: z.literal("ok") }))) },
        },
      },
    },
  };
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) };
  }
  const declared = plugins.flatMap(({ name, instance, failure }) => {
    const { backend, prepare } = (failure === undefined && instance) || {};
    return [
      ...(backend ? [{ key: `SessionOptions.${name}`, given: backend.sessionOptions, isAlways: false }] : []),
      ...(prepare
        ? [{ key: `SessionSettings.${name}`, given: prepare.settings, isAlways: prepare.always }]
        : []),
    ];
  });
  const options = declared.map(({ key, given, isAlways }) => {
    const schema = JSON.stringify({
      ...jsonSchemaOf(given ?? z.strictObject({})),
      ...(isAlways && { "x-always": true }),
    });
    // A schema's references to its own parts start from the document's root once it is in there.
    return [key, JSON.parse(schema.replaceAll('"$ref":"#', `"$ref":"#/components/schemas/${key}`))];
  });
  return {
    openapi: "3.1.0",
    info: { title: "agentd", version, license: { name: "MIT", identifier: "MIT" } },
    servers: [{ url: ".." }],
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: {
        Session: jsonSchemaOf(sessionSchema),
        Event: jsonSchemaOf(eventSchema),
        Error: jsonSchemaOf(errorSchema),
        ...Object.fromEntries(options),
      },
    },
  };
}
