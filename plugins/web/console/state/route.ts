import { signal } from "@preact/signals";

/** Where the console is: the fragment's segments, as in `#/sessions/ID/log`, and its query. */
export interface Route {
  readonly path: readonly string[];
  readonly query: URLSearchParams;
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function current(): Route {
  const [path = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  return { path: path.split("/").filter(Boolean).map(decoded), query: new URLSearchParams(query) };
}

export const route = signal(current());
addEventListener("hashchange", () => {
  route.value = current();
});

export function hrefOf(...path: string[]): string {
  return `#/${path.map(encodeURIComponent).join("/")}`;
}

/** With `replace`, Back skips where the console is now. */
export function go(href: string, { replace = false } = {}): void {
  if (replace) location.replace(href);
  else location.hash = href;
}
