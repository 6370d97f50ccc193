import { inject, injectable } from "tsyringe";
import { z } from "zod";
import type { Settings } from "../../../config/schema.js";
import { Tokens } from "../../access/tokens.js";
import { queryFlag, queryInteger } from "../../api/quantities.js";
import { hasRole } from "../../api/roles.js";
import { type SessionInfo, sessionSchema, sizeSchema } from "../../api/session.js";
import { inputSchema, screenSchema, waitResultSchema, waitSchema } from "../../api/terminal.js";
import { resize, screenOf, sendInput, sendSignal } from "../../sessions/actions.js";
import { requireStreaming } from "../../sessions/seat.js";
import type { Session } from "../../sessions/session.js";
import { Sessions } from "../../sessions/sessions.js";
import { Waits } from "../../sessions/waits/waits.js";
import { Idempotency } from "../../store/idempotency.js";
import { claimOf } from "../claim.js";
import { upgrade } from "../context.js";
import { type Call, type Route, route } from "../route.js";
import { serveViewer } from "../terminal-socket.js";

const viewerSchema = z
  .strictObject({
    lossless: queryFlag.default(false).describe("Get every byte, and hold the program back if need be."),
    readonly: queryFlag.default(false),
    ack: queryFlag.default(false).describe("Be paced by `ack` frames."),
    cols: queryInteger.pipe(sizeSchema.shape.cols).optional().describe("With `rows`: the viewer's size."),
    rows: queryInteger.pipe(sizeSchema.shape.rows).optional(),
    scrollback: queryInteger.optional().describe("The most lines of history in a snapshot."),
  })
  .refine(({ cols, rows }) => !cols === !rows, 'needs both "cols" and "rows", or neither');

/** Driving and reading a session's terminal. */
@injectable()
export class TerminalRoutes {
  readonly routes: Route[];

  constructor(
    @inject(Sessions) sessions: Sessions,
    @inject(Waits) waits: Waits,
    @inject(Idempotency) idempotency: Idempotency,
    @inject(Tokens) tokens: Tokens,
    @inject("settings") settings: Settings,
  ) {
    async function once<Body>(
      call: Call<Body, unknown>,
      act: (session: Session, body: Body, commit: () => void) => Promise<void>,
    ): Promise<SessionInfo> {
      const session = sessions.get(call.id);
      await idempotency.once(
        claimOf(call, tokens),
        (commit) => act(session, call.body, () => commit(session.id)),
        () => undefined,
      );
      return session.info();
    }

    this.routes = [
      route({
        method: "POST",
        path: "/v1/sessions/:id/input",
        summary: "Type text or keys",
        role: "operator",
        body: inputSchema,
        gives: sessionSchema,
        idempotent: true,
        handle: (call) => once(call, sendInput),
      }),
      route({
        method: "POST",
        path: "/v1/sessions/:id/resize",
        summary: "Set the terminal's size",
        role: "operator",
        body: sizeSchema,
        gives: sessionSchema,
        async handle({ id, body }) {
          const session = sessions.get(id);
          await resize(session, body);
          return session.info();
        },
      }),
      route({
        method: "POST",
        path: "/v1/sessions/:id/signal",
        summary: "Send a signal",
        role: "operator",
        body: z.strictObject({
          signal: z.union([z.string().max(32), z.int()], { error: 'expected a name such as "SIGINT"' }),
        }),
        gives: sessionSchema,
        idempotent: true,
        handle: (call) => once(call, (session, { signal }, commit) => sendSignal(session, signal, commit)),
      }),
      route({
        method: "GET",
        path: "/v1/sessions/:id/screen",
        summary: "Read the screen as text",
        role: "viewer",
        query: z.strictObject({
          scrollback: queryInteger.default(0).describe("Lines of history to put before the screen."),
          unwrap: queryFlag.default(false).describe("Join the lines that the terminal wrapped."),
        }),
        gives: screenSchema,
        handle: ({ id, query }) => screenOf(sessions.get(id), query),
      }),
      route({
        method: "POST",
        path: "/v1/sessions/:id/wait",
        summary: "Wait for text, quiet or the exit",
        role: "viewer",
        body: waitSchema,
        gives: waitResultSchema,
        async handle({ c, id, body }) {
          const session = sessions.get(id);
          return { matched: await waits.until(session, body, c.req.raw.signal), session: session.info() };
        },
      }),
      route({
        method: "GET",
        path: "/v1/sessions/:id/terminal",
        summary: "Watch and type, over a WebSocket",
        role: "viewer",
        query: viewerSchema,
        gives: "websocket",
        handle({ c, id, caller, query: { cols, rows, ack, ...query } }) {
          const session = sessions.get(id);
          requireStreaming(session, "stream a terminal");
          const isOperator = hasRole(caller.role, "operator");
          return upgrade(c, (socket) =>
            serveViewer(socket, session, {
              scrollback: query.scrollback,
              lossless: query.lossless && isOperator,
              readonly: query.readonly || !isOperator,
              acks: ack,
              size: cols && rows ? { cols, rows } : undefined,
              stallMs: settings.limits.viewerStallMs,
            }),
          );
        },
      }),
    ];
  }
}
