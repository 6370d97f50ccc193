import { AgentdError, errnoOf, messageOf } from "../api/errors.js";

/** One line on why a port could not be taken, and what to do. */
export function listenError(host: string, port: number, cause: unknown): AgentdError {
  const why =
    errnoOf(cause) === "EADDRINUSE"
      ? `port ${port} on ${host} is in use`
      : `cannot listen on ${host}, port ${port} (${messageOf(cause)})`;
  return new AgentdError(
    "cannot_start",
    `${why}; choose another with AGENTD_PORT, server.port or serve's --port`,
    {
      cause,
    },
  );
}
