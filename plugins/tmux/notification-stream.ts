import { runningSessionOf, type Stream } from "agentd/plugin";
import type { TmuxBackend } from "./backend.js";

/** Sends tmux's notifications about one session, such as `layout-change`, until it ends. */
export function notificationStream(backend: TmuxBackend): Stream {
  return async (socket, request) => {
    const { link, handle } = await runningSessionOf(request, request.params.id ?? "", backend);
    const relay = (name: string, text: string): void => socket.send(JSON.stringify({ name, text }));
    const close = (): void => socket.close();
    link.on("notification", relay).on("over", close);
    socket.on("close", () => link.off("notification", relay).off("over", close));
    // From this frame on, the reader misses nothing.
    relay("subscribed", handle.session);
  };
}
