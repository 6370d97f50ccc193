/** `agentd/client`: a typed client for the daemon's API. */

export type { Capabilities, Capability } from "../api/capabilities.js";
export type { BackendCapabilities, DaemonInfo, PluginInfo, StopResult } from "../api/daemon.js";
export { AgentdError, type ErrorBody, type ErrorCode, isAgentdError } from "../api/errors.js";
export type { DaemonEvent, Json, LogEntry, LogPage, LogQuery } from "../api/history.js";
export type { CreateSession, ExitStatus, SessionInfo, SessionState } from "../api/session.js";
export type { Size } from "../api/size.js";
export type {
  ClientFrame,
  Health,
  Input,
  ScreenText,
  ServerFrame,
  Wait,
  WaitResult,
} from "../api/terminal.js";
export type { Attachment, AttachOptions, Ending } from "./attachment.js";
export { type Client, createClient } from "./client.js";
export type { ClientOptions, RequestOptions } from "./connection.js";
export type { EventOptions } from "./events.js";
export type { OnceOptions, SessionFilter, SessionsClient } from "./sessions.js";
export type { Endpoint, Socket, SocketListener } from "./transport.js";
