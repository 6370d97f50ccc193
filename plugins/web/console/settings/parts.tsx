import { Copy } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { Button } from "../ui/button.js";
import { copy } from "../ui/clipboard.js";
import { visible } from "../ui/format.js";

export function Panel({
  title,
  about,
  action,
  children,
}: {
  title: string;
  about?: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="settings-panel" aria-label={title}>
      <div class="settings-panel-head">
        <div>
          <h2>{title}</h2>
          {about && <small>{about}</small>}
        </div>
        {action}
      </div>
      <div class="card">{children}</div>
    </section>
  );
}

/** One line of a panel. With `labels`, its name is that of the control with this id. */
export function Row({
  name,
  about,
  labels,
  children,
}: {
  name: ComponentChildren;
  about?: ComponentChildren;
  labels?: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="settings-row">
      <div>
        {labels ? <label for={labels}>{name}</label> : <div class="settings-name">{name}</div>}
        {about && <small id={labels && `${labels}-about`}>{about}</small>}
      </div>
      {children}
    </div>
  );
}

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

/** A secret or a link that the daemon gives only once. It can be selected where a browser allows no copying. */
export function Secret({ label, value }: { label: string; value: string }): VNode {
  return (
    <div class="settings-secret">
      <input
        readOnly
        aria-label={label}
        value={value}
        onFocus={({ currentTarget }) => currentTarget.select()}
      />
      <Button icon={Copy} onClick={() => copy(value)}>
        Copy
      </Button>
    </div>
  );
}
