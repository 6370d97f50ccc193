// biome-ignore-all lint/suspicious/noTemplateCurlyInString: env files have their own
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseEnvFile } from "../../../../core/sessions/environment/env-file.js";

test.each([
  ["A=1\r\nB=2\r\n", { A: "1", B: "2" }],
  ["A=1\rB=2", { A: "1", B: "2" }],
  ["# note\n\n  export A=1 # why\n\texport\tB = two words  \n", { A: "1", B: "two words" }],
  ["A=\nB= # nothing\nC=''\nD=#fff\nE=a#b", { A: "", B: "", C: "", D: "#fff", E: "a#b" }],
  ['A=a=b==\nB=it\'s\nC={"k": 1}\nD=-x y=z', { A: "a=b==", B: "it's", C: '{"k": 1}', D: "-x y=z" }],
  ["A='$HOME \\n # \"kept\"' # gone", { A: '$HOME \\n # "kept"' }],
  ['A="one\\ntwo \\"q\\" \\$5 \\\\ \\d"', { A: 'one\ntwo "q" $5 \\ \\d' }],
  [
    'KEY="-----BEGIN\r\nB=not a variable\r\n-----END"\r\nC=3',
    { KEY: "-----BEGIN\nB=not a variable\n-----END", C: "3" },
  ],
  ['A=x\nB=${A}y:$HOME\nC="$B/z"\nD=5$ \\$A', { A: "x", B: "xy:/home/ada", C: "xy:/home/ada/z", D: "5$ $A" }],
  ["A=C:\\new\\temp\\\nB='C:\\new'", { A: "C:\\new\\temp\\", B: "C:\\new" }],
  ["A=1\nA=2\nexport A", { A: "2" }],
  ["__proto__=1\nexport=2\napp.port=3", JSON.parse('{"__proto__":"1","export":"2","app.port":"3"}')],
])("%j is read", (text, variables) => {
  expect(Object.entries(parseEnvFile(text, { HOME: "/home/ada" }))).toEqual(Object.entries(variables));
});

test.each([
  ["hunter2", "is not NAME=value"],
  ["A: hunter2", "is not NAME=value"],
  ["export UNSET", "is not NAME=value"],
  ['A="hunter2\nB=2', "has no closing quote"],
  ['A="hunter2\nB="2"', "after its closing quote, on line 4"],
  ["A='it's hunter2'", "after its closing quote"],
  ["A=pa$hunter2", "no variable has"],
  ["A=$constructor", "no variable has"],
  ["A=$(hunter2)", "shell syntax"],
  ["A=`hunter2`", "shell syntax"],
  ['A="${B:-hunter2}"', "shell syntax"],
  ["A=hunter2\\\nmore", "ends in a backslash"],
  ["A=“hunter2”", "typographic quote"],
  ['A="C:\\new\\hunter2"', "Windows path"],
  ["export A=1 B=hunter2", "one variable or several"],
  ["A=~/hunter2", "home folder"],
  ['A=$OK:"/my hunter2"', "a shell would drop"],
  ["A=$'hunter2\\n'", "a shell would drop"],
  ["export A=my\\ hunter2", "a shell would drop"],
  ["export A=hunter2;", "a shell would drop"],
  ["A=hunter2\0", "NUL"],
])("%j is refused with its line, and without its value", (text, why) => {
  const refusal = { line: 3, message: expect.stringContaining(why) };
  const parse = () => parseEnvFile(`# first\nOK=1\n${text}`, {});
  expect(parse).toThrow(expect.objectContaining(refusal));
  expect(parse).not.toThrow("hunter2");
});

test("a quoted value that is read at all is read as a shell reads it", () => {
  const piece = fc.constantFrom(
    "a",
    " ",
    "#",
    "=",
    "\n",
    "é",
    "'",
    '\\"',
    "\\\\",
    "\\$",
    "$X ",
    "${X}",
    "\\\n",
    "\\q",
  );
  const values = fc.sample(fc.array(piece, { maxLength: 8 }), 300).map((pieces) => `"${pieces.join("")}"`);
  const file = values.map((value, at) => `V${at}=${value}`).join("\n");
  const script = `X=x\n${file}\nprintf '%s\\0' ${values.map((_, at) => `"$V${at}"`).join(" ")}`;
  const fromShell = execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1);
  expect(Object.values(parseEnvFile(file, { X: "x" }))).toEqual(fromShell);
});
