/** The address of a page that any console must have. The daemon's root leads to the console, and the fragment goes along. */
export function pageOf(kind: "sessions" | "approvals", id: string): string {
  return `#/${kind}/${encodeURIComponent(id)}`;
}
