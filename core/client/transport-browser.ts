import { credentialsOf, type Transport, urlOf } from "./transport.js";

/** Safari's streams are not async iterable. */
async function* chunksOf({ body }: Response): AsyncGenerator<Uint8Array> {
  if (!body) return;
  const reader = body.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel();
  }
}

/** Built on `fetch` and `WebSocket`. A browser's WebSocket carries cookies, and no bearer token. */
export const transport: Transport = {
  async request(endpoint, { path, headers, ...rest }) {
    const response = await fetch(urlOf(endpoint, path), {
      ...rest,
      headers: { ...credentialsOf(endpoint), ...headers },
    });
    return { status: response.status, body: chunksOf(response) };
  },

  connect(endpoint, path, listener) {
    const socket = new WebSocket(urlOf(endpoint, path).replace(/^http/, "ws"));
    socket.binaryType = "arraybuffer";
    return new Promise((resolve, reject) => {
      socket.onerror = () => reject(new Error("the WebSocket was refused"));
      socket.onopen = () => {
        socket.onmessage = ({ data }) =>
          listener.message(typeof data === "string" ? data : new Uint8Array(data));
        socket.onclose = ({ code, reason }) => listener.closed(code, reason);
        resolve({
          send: async (data) => socket.send(typeof data === "string" ? data : Uint8Array.from(data)),
          close: () => socket.close(1000),
        });
      };
    });
  },
};
