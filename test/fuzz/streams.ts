import fc from "fast-check";

/** Lengths at which to cut a stream, as reads might. */
export const cuts = fc.array(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 80 })), {
  minLength: 1,
});

export function inPieces(bytes: Uint8Array, lengths: number[]) {
  const pieces: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += pieces.at(-1).length) {
    pieces.push(Buffer.from(bytes.subarray(at, at + lengths[pieces.length % lengths.length])));
  }
  return pieces;
}

/** Bytes are written as Latin-1 text here, which is easy to join and to read in a failure. */
export const bytesOf = (text: string) => Buffer.from(text, "latin1");
export const latin1 = (...pieces: Uint8Array[]) => Buffer.concat(pieces).toString("latin1");
export const utf8 = (text: string) => latin1(Buffer.from(text));
export const anyByte = fc.nat(255).map((byte) => String.fromCharCode(byte));

/** Text made of a format's own tokens, in any order. */
export function soup(...tokens: (string | fc.Arbitrary<string>)[]) {
  const token = fc.oneof(...tokens.map((each) => (typeof each === "string" ? fc.constant(each) : each)));
  return fc.array(token, { maxLength: 16, size: "max" }).map((parts) => parts.join(""));
}

/** A number as `width` bytes, big-endian. */
export const bigEndian = (value: number, width: number) =>
  latin1(Buffer.from(value.toString(16).padStart(width * 2, "0"), "hex"));
