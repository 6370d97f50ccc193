/** A response that pulls its text as the reader takes it, so a slow reader costs no memory. */
export function textStream(chunks: AsyncGenerator<string>, headers: Record<string, string>): Response {
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const next = await chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(encoder.encode(next.value));
    },
    cancel: () => void chunks.return(undefined),
  });
  // The second header keeps nginx from buffering; the third, the server from reading ahead for a length.
  return new Response(body, {
    headers: { ...headers, "x-accel-buffering": "no", "transfer-encoding": "chunked" },
  });
}
