import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { IS_APPLE } from "../state/device.js";
import { pageOf } from "../state/own-shells.js";
import { go } from "../state/route.js";
import { byUrgency } from "../state/session-order.js";
import { may, sessions } from "../state/store.js";
import { standingOf } from "../ui/badges.js";
import { Dialog } from "../ui/dialog.js";
import { titleOf } from "../ui/format.js";
import { useChoice } from "../ui/use-choice.js";

const MOST_SHOWN = 12;

/** Ctrl-K alone belongs to the shell. */
export const SWITCHER_KEYS: string = IS_APPLE ? "⌘K" : "Alt+K";
export const isSwitching = signal(false);

interface Destination {
  readonly label: string;
  readonly note: string;
  readonly href: string;
}

function destinations(): Destination[] {
  const pages = {
    Sessions: "",
    Grid: "grid",
    Approvals: "approvals",
    ...(may("operator") && { Tools: "tools", "New session": "?new" }),
    Settings: "settings",
  };
  return [
    ...byUrgency(sessions.value.values()).map((session) => ({
      label: titleOf(session),
      note: standingOf(session)[0],
      href: pageOf(session),
    })),
    ...Object.entries(pages).map(([label, path]) => ({ label, note: "Page", href: `#/${path}` })),
  ];
}

function close(): void {
  isSwitching.value = false;
}

function Choices(): VNode {
  const [words, setWords] = useState("");
  const found = destinations()
    .filter(({ label }) => label.toLowerCase().includes(words.trim().toLowerCase()))
    .slice(0, MOST_SHOWN);
  const { chosen, move, reset } = useChoice(found.length);
  function submit(): void {
    const href = found[chosen]?.href;
    if (href === undefined) return;
    close();
    go(href);
  }
  return (
    <Dialog title="Go to" onClose={close} onSubmit={submit}>
      <input
        autofocus
        role="combobox"
        aria-label="Session or page"
        aria-expanded="true"
        aria-controls="destinations"
        aria-activedescendant={found[chosen] && `destination-${chosen}`}
        placeholder="Session or page"
        value={words}
        onKeyDown={move}
        onInput={({ currentTarget }) => {
          setWords(currentTarget.value);
          reset();
        }}
      />
      <div id="destinations" role="listbox" aria-label="Places">
        {found.map(({ label, note, href }, index) => (
          <a
            key={href}
            id={`destination-${index}`}
            class="place"
            role="option"
            aria-selected={index === chosen}
            tabIndex={-1}
            href={href}
            onClick={close}
          >
            <span class="clipped">{label}</span>
            <small>{note}</small>
          </a>
        ))}
      </div>
      {found.length === 0 && <p class="muted">Nothing has that name.</p>}
    </Dialog>
  );
}

/** Gets to any session or page by keyboard, from inside a terminal too. */
export function Switcher(): VNode | null {
  useEffect(() => {
    function open(event: KeyboardEvent): void {
      if (event.code !== "KeyK" || event.ctrlKey || !(IS_APPLE ? event.metaKey : event.altKey)) return;
      event.preventDefault();
      event.stopPropagation();
      isSwitching.value = true;
    }
    addEventListener("keydown", open, true);
    return () => removeEventListener("keydown", open, true);
  }, []);
  return isSwitching.value ? <Choices /> : null;
}
