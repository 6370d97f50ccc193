import type { VNode } from "preact";
import { SWITCHER_KEYS } from "../shell/switcher.js";
import { Panel, Row } from "./parts.js";

const KEYS: Readonly<Record<string, readonly (readonly [does: string, ...keys: string[]])[]>> = {
  Anywhere: [
    ["Go to a session or page", SWITCHER_KEYS],
    ["Move among tabs", "←", "→"],
    ["Close a dialog", "Esc"],
  ],
  Sessions: [
    ["Search", "/"],
    ["Start, from any field of the form", "Ctrl Enter"],
  ],
};

export function Keys(): VNode {
  return (
    <>
      {Object.entries(KEYS).map(([place, rows]) => (
        <Panel key={place} title={place}>
          {rows.map(([does, ...keys]) => (
            <Row key={does} name={does}>
              <span class="settings-keys">
                {keys.map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </span>
            </Row>
          ))}
        </Panel>
      ))}
    </>
  );
}
