import type { VNode } from "preact";

/** What the daemon advises, with the commands that it puts in backticks set as code. */
export function Hint({ text = "" }: { text: string | undefined }): VNode {
  const pieces = text.split(/`([^`\n]+)`/);
  return <span>{pieces.map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}</span>;
}
