import type { VNode } from "preact";
import { DEFAULTS, prefer, preferences } from "../state/preferences.js";
import { Button } from "../ui/button.js";
import { count } from "../ui/format.js";
import { Panel, Row } from "./panel.js";
import { OneOf, Toggle } from "./preference-rows.js";

const SIZES = [9, 10, 11, 12, 13, 14, 15, 16, 18, 20, 24];
const SCROLLBACKS = [0, 1000, 5000, 10_000, 50_000, 100_000];

function Sample(): VNode {
  const { fontFamily, fontSize, cursorStyle } = preferences.value;
  return (
    <pre
      class="settings-sample"
      aria-hidden="true"
      style={{ fontSize, fontFamily: fontFamily.trim() ? `${fontFamily}, var(--mono)` : "var(--mono)" }}
    >
      {"$ npm test\n"}
      <span class="settings-sample-good">✓</span>
      {" 128 passed  0O 1lI {}[]\n$ "}
      <span class={`settings-cursor ${cursorStyle}`}> </span>
    </pre>
  );
}

function resetTerminal(): void {
  const { fontFamily, fontSize, cursorStyle, cursorBlink, scrollback } = DEFAULTS;
  prefer({ fontFamily, fontSize, cursorStyle, cursorBlink, scrollback });
}

export function Appearance(): VNode {
  return (
    <>
      <Panel title="Console" about="These are kept in this browser, and take effect at once.">
        <OneOf
          of="theme"
          name="Theme"
          choices={[
            ["system", "System"],
            ["light", "Light"],
            ["dark", "Dark"],
          ]}
        />
        <Toggle
          of="screenReader"
          name="Screen-reader mode"
          about="Terminals give their text to a screen reader. Heavy output is slower."
        />
      </Panel>
      <Panel
        title="Terminal"
        action={
          <Button kind="quiet" onClick={resetTerminal}>
            Reset
          </Button>
        }
      >
        <Sample />
        <Row name="Font" about="A monospace font on this device." labels="fontFamily">
          <input
            id="fontFamily"
            aria-describedby="fontFamily-about"
            placeholder="The system's"
            spellcheck={false}
            value={preferences.value.fontFamily}
            onInput={({ currentTarget }) => prefer({ fontFamily: currentTarget.value })}
          />
        </Row>
        <OneOf of="fontSize" name="Font size" choices={SIZES.map((size) => [size, `${size} px`])} />
        <OneOf
          of="cursorStyle"
          name="Cursor"
          choices={[
            ["block", "Block"],
            ["bar", "Bar"],
            ["underline", "Underline"],
          ]}
        />
        <Toggle of="cursorBlink" name="Blink the cursor" />
        <OneOf
          of="scrollback"
          name="Scrollback"
          about="After a reload, only what the daemon keeps comes back."
          choices={SCROLLBACKS.map((lines) => [lines, lines === 0 ? "None" : count(lines, "line")])}
        />
      </Panel>
    </>
  );
}
