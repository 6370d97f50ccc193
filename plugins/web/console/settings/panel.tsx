import type { ComponentChildren, VNode } from "preact";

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
