import type { Terminal } from "@xterm/xterm";
import { IS_APPLE, isTouch } from "../state/device.js";

interface Links {
  activate(event: MouseEvent, target: string): void;
  hover(event: MouseEvent, target: string): void;
  leave(): void;
}

function webAddress(target: string): string | undefined {
  const url = URL.canParse(target) ? new URL(target) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") return undefined;
  // A host's cookies go to all its ports, so by this name an agent's dev server would be sent the sign-in.
  if (url.hostname === "127.0.0.1" && url.hostname === location.hostname && url.port !== location.port)
    url.hostname = "localhost";
  return url.href;
}

/** A link's text may say anything, so its true address shows first, and a plain click does not follow it. */
export function linksOf(terminal: Terminal): Links {
  return {
    activate(event, target) {
      const address = webAddress(target);
      if (!address) return;
      const isMeant = event.ctrlKey || event.metaKey || (isTouch.value && confirm(`Open ${address}?`));
      if (isMeant) window.open(address, "_blank", "noopener,noreferrer");
    },
    hover(_, target) {
      const address = webAddress(target);
      if (address)
        terminal.element?.setAttribute("title", `${address}\n${IS_APPLE ? "⌘" : "Ctrl"}-click to open`);
    },
    leave: () => terminal.element?.removeAttribute("title"),
  };
}
