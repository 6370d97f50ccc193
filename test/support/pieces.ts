import fc from "fast-check";

/** Lengths at which to cut a stream, as reads might. */
export const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });

export function inPieces(bytes: Uint8Array, lengths: number[]) {
  const pieces: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += pieces.at(-1).length) {
    pieces.push(Buffer.from(bytes.subarray(at, at + lengths[pieces.length % lengths.length])));
  }
  return pieces;
}
