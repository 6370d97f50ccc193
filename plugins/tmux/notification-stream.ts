import { runningSessionOf, type Stream } from "agentd/plugin";
import type { TmuxBackend } from "./backend.js";

/** Those that tmux sends to every client about other sessions, which this caller may have no right to see. */
const ABOUT_OTHERS = /^(unlinked-|sessions-changed|client-|paste-buffer-|session-(renamed|window-changed))/;

/** Sends tmux's notifications about one session, such as `layout-change`, until it ends. */
export function notificationStream(backend: TmuxBackend): Stream {
  return async (socket, request) => {
    const { link, handle } = await runningSessionOf(request, request.params.id ?? "", backend);
    const relay = (name: string, text: string): void => {
      if (!ABOUT_OTHERS.test(name)) socket.send(JSON.stringify({ name, text }));
    };
    const close = (): void => socket.close();
    link.on("notification", relay).on("over", close);
    socket.on("close", () => link.off("notification", relay).off("over", close));
    // From this frame on, the reader misses nothing.
    socket.send(JSON.stringify({ name: "subscribed", text: handle.session }));
  };
}
