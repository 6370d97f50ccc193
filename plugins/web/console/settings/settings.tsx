import { Bell, Keyboard, KeyRound, Palette, Plug, Server, Smartphone } from "lucide-preact";
import type { VNode } from "preact";
import { go, hrefOf } from "../state/route.js";
import { may, me } from "../state/store.js";
import { Tabs } from "../ui/tabs.js";
import { Appearance } from "./appearance.js";
import { Daemon } from "./daemon.js";
import { Devices } from "./devices.js";
import { Keys } from "./keys.js";
import { Notifications } from "./notifications.js";
import { Plugins } from "./plugins.js";
import { Tokens } from "./tokens.js";
import "./settings.css";

const SECTIONS = [
  { id: "appearance", label: "Appearance", icon: Palette, view: Appearance, role: "viewer" },
  { id: "notifications", label: "Notifications", icon: Bell, view: Notifications, role: "viewer" },
  { id: "devices", label: "Devices", icon: Smartphone, view: Devices, role: "viewer" },
  { id: "tokens", label: "Tokens", icon: KeyRound, view: Tokens, role: "owner" },
  { id: "plugins", label: "Plugins", icon: Plug, view: Plugins, role: "viewer" },
  { id: "daemon", label: "Daemon", icon: Server, view: Daemon, role: "viewer" },
  { id: "keys", label: "Keys", icon: Keyboard, view: Keys, role: "viewer" },
] as const;
/** Of no use to somebody who was given one session to watch. */
const ABOUT_THE_DAEMON = new Set(["plugins", "daemon"]);

export function Settings({ section }: { section: string | undefined }): VNode {
  const isGuest = me.value?.kind === "share";
  const allowed = SECTIONS.filter(({ id, role }) => may(role) && !(isGuest && ABOUT_THE_DAEMON.has(id)));
  const { id, label, view: View } = allowed.find((each) => each.id === section) ?? SECTIONS[0];
  return (
    <div class="view settings">
      <div class="view-head">
        <h1>Settings</h1>
      </div>
      <Tabs
        label="Settings"
        tabs={allowed}
        selected={id}
        onSelect={(next) => go(hrefOf("settings", next), { replace: true })}
      />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: one that holds only text must still scroll by keyboard */}
      <div key={id} class="view-body" role="tabpanel" aria-label={label} tabIndex={0}>
        <div class="settings-column">
          <View />
        </div>
      </div>
    </div>
  );
}
