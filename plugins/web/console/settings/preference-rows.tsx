import type { VNode } from "preact";
import { type Preferences, prefer, preferences } from "../state/preferences.js";
import { Row } from "./panel.js";

type KeyFor<T> = { [K in keyof Preferences]: Preferences[K] extends T ? K : never }[keyof Preferences];

interface Props<Key> {
  readonly of: Key;
  readonly name: string;
  readonly about?: string;
}

function controlOf({ of, about }: Props<string>): { id: string; "aria-describedby": string | undefined } {
  return { id: of, "aria-describedby": about && `${of}-about` };
}

export function Toggle(props: Props<KeyFor<boolean>>): VNode {
  return (
    <Row name={props.name} about={props.about} labels={props.of}>
      <input
        {...controlOf(props)}
        type="checkbox"
        checked={preferences.value[props.of]}
        onChange={({ currentTarget }) => prefer({ [props.of]: currentTarget.checked })}
      />
    </Row>
  );
}

export function OneOf<Key extends KeyFor<string | number>>(
  props: Props<Key> & { choices: readonly (readonly [value: Preferences[Key], words: string])[] },
): VNode {
  const { of, name, about, choices } = props;
  const chosen = preferences.value[of];
  return (
    <Row name={name} about={about} labels={of}>
      <select
        {...controlOf(props)}
        value={String(chosen)}
        onChange={({ currentTarget }) =>
          prefer({ [of]: choices[currentTarget.selectedIndex]?.[0] ?? chosen })
        }
      >
        {choices.map(([value, words]) => (
          <option key={value} value={String(value)}>
            {words}
          </option>
        ))}
      </select>
    </Row>
  );
}
