import { Copy } from "lucide-preact";
import type { VNode } from "preact";
import { Button } from "../ui/button.js";
import { copy } from "../ui/clipboard.js";
import { visible } from "../ui/format.js";

export type Fact = readonly [name: string, value: string | null | undefined | false, use?: "copy"];

/** Names and values. Those with no value are left out. */
export function Facts({ facts }: { facts: readonly Fact[] }): VNode {
  return (
    <dl class="settings-facts">
      {facts.map(
        ([name, value, use]) =>
          value && (
            <div key={name}>
              <dt>{visible(name)}</dt>
              <dd>
                {use ? <code>{visible(value)}</code> : visible(value)}
                {use && (
                  <Button kind="quiet" icon={Copy} label={`Copy: ${name}`} onClick={() => copy(value)} />
                )}
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}
