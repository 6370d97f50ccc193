import { createClient } from "agentd/client";

/** The daemon's root, under whatever prefix a proxy gives it. The console is at `plugins/<instance>/` below that. */
export const root: string = new URL("../..", location.href).href;

/** The cookie signs it in. Calls ride out a restart of the daemon. */
export const client = createClient({ url: root, reconnectMs: 15_000 });

/** For what must fail at once, so that its caller can say so and try again by itself. */
export const impatientClient = createClient({ url: root, reconnectMs: 0 });
