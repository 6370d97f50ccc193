import type { Terminal } from "@xterm/headless";

/** Foreground, background and cursor, by their OSC number: light on dark. */
const SPECIAL = new Map([
  [10, 0xe5e5e5],
  [11, 0x000000],
  [12, 0xe5e5e5],
]);

// biome-ignore format: the normal colours, then the bright ones
const BASIC = [
  0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
  0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];

/** xterm's 256 colours: 16 basic ones, a cube of 6 × 6 × 6, and 24 greys. */
function paletteColour(index: number): number {
  if (index >= 232) return (8 + (index - 232) * 10) * 0x010101;
  const level = (place: number): number => {
    const step = Math.floor((index - 16) / place) % 6;
    return step === 0 ? 0 : 55 + step * 40;
  };
  return BASIC[index] ?? (level(36) << 16) | (level(6) << 8) | level(1);
}

function report(subject: string, colour: number): string {
  const channels = [16, 8, 0].map((shift) =>
    ((colour >> shift) & 255).toString(16).padStart(2, "0").repeat(2),
  );
  return `\x1b]${subject};rgb:${channels.join("/")}\x1b\\`;
}

/** Answers colour queries, which the headless terminal leaves to a renderer that it does not have. */
export function answerColourQueries(terminal: Terminal, reply: (text: string) => void): void {
  for (const first of SPECIAL.keys()) {
    terminal.parser.registerOscHandler(first, (data) => {
      for (const [offset, part] of data.split(";", SPECIAL.size).entries()) {
        const colour = SPECIAL.get(first + offset);
        if (part === "?" && colour !== undefined) reply(report(String(first + offset), colour));
      }
      return true;
    });
  }
  terminal.parser.registerOscHandler(4, (data) => {
    for (const [, index] of data.matchAll(/(?:^|;)(\d{1,3});\?/g)) {
      if (Number(index) < 256) reply(report(`4;${index}`, paletteColour(Number(index))));
    }
    return true;
  });
}
