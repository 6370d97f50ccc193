import { expect, test } from "vitest";
import { OutputFollower } from "../../../core/cli/output-follower.js";
import { Output } from "../../../core/commands/output.js";
import { readerOf } from "../../../core/commands/shell/prompt-signs.js";
import { inPieces } from "../../fuzz/streams.js";

function plain(pieces: Buffer[]) {
  const output = new Output();
  for (const piece of pieces) output.add(piece);
  return output.read();
}

const TEXTS = [
  ["a\r\nb\r\r\n", "a\nb\n"],
  ["\x1b[1;31mred\x1b[0m\x1b[?25l\x1b(B\x07", "red"],
  ["\x1b]0;title\x07\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"],
  ["10%\r50%\r100%\r\n", "100%\n"],
  ["downloading\r\x1b[Kdone\r\n", "done\n"],
  ["spin\x1b[1G\x1b[0Kok\r\n", "ok\n"],
  ["😀😀\ra\r\n", "a😀\n"],
  ["a\b_\tb\0é漢✅", "_\tbé漢✅"],
];

test.each(TEXTS)("the output %j is the text %j", (raw, output) => {
  expect(plain([Buffer.from(raw)])).toEqual({ output, truncated: false });
});

test("output is cut only past 1 MiB, and never inside a character", () => {
  expect(plain([Buffer.alloc(2 ** 20, "x")])).toEqual({ output: "x".repeat(2 ** 20), truncated: false });
  const { output, truncated } = plain(inPieces(Buffer.from("漢".repeat(2 ** 20)), [4099]));
  const [, head, leftOut, tail] = /^(漢+)\n\[(\d+) bytes left out\]\n(漢+)$/.exec(output);
  expect([truncated, (head.length + tail.length) * 3 + Number(leftOut)]).toEqual([true, 3 * 2 ** 20]);
});

test.each([
  ["-zsh", "shell"],
  ["/bin/bash --rcfile rc -i", "shell"],
  ["env -i A=1 busybox ash -l", "shell"],
  ["bash script.sh", "program"],
  ["sh -ec true", "program"],
  ["python3", "program"],
  ["ssh host", "unknown"],
])("%s is taken for: %s", (command, reader) => {
  expect(readerOf(command.split(" "))).toBe(reader);
});

test("the CLI prints each part of an output once, through redraws and a crash of the daemon", () => {
  const follower = new OutputFollower("\r");
  const looks = [["a\n10%"], ["a\n10%"], ["a\n100%\nb\n"], ["c\n", true], ["c\nd", true, "done"]] as const;
  const printed = looks.map(([output, truncated = false, state = "running"]) =>
    follower.next({ output, truncated, state }),
  );
  expect(printed).toEqual(["a\n", "10%", "\r100%\nb\n", "c\n", "d"]);
});
