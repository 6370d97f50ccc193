import { execFileSync } from "node:child_process";
import { MissingError, onPath } from "../frame/missing.js";
import { noteVersion } from "../frame/report.js";
import type { Scope } from "../frame/scope.js";
import { cached } from "./peer-cache.js";
import { LOOPBACK, startPeerServer } from "./peer-server.js";
import { connect, type Dialect, SIZE, whenReady } from "./terminal.js";

const VERSION = "1.7.7";
/** The first byte of a message gives its kind. Input and output share this one. */
const DATA = "0";
const ERRORS_ONLY = "1";

function installer(folder: string) {
  if (!onPath("micromamba"))
    throw new MissingError("put ttyd on PATH, or micromamba, with which the benchmark installs it");
  return [
    "micromamba",
    "create",
    "-y",
    "-p",
    folder,
    "--override-channels",
    "-c",
    "conda-forge",
    `ttyd=${VERSION}`,
  ];
}

export async function startTtyd(scope: Scope) {
  const ttyd =
    onPath("ttyd") ?? (await cached(scope, { name: `ttyd-${VERSION}`, program: "bin/ttyd", installer }));
  noteVersion("ttyd", /\d[\d.]+/.exec(execFileSync(ttyd, ["--version"], { encoding: "utf8" }))[0]);
  const { origin, load } = await startPeerServer(scope, (port, program) => [
    ttyd,
    ...["--interface", LOOPBACK, "--port", port, "--debug", ERRORS_ONLY, "--writable", program],
  ]);
  const dialect: Dialect = {
    url: `${origin}/ws`,
    protocol: "tty",
    greeting: JSON.stringify({ columns: SIZE.cols, rows: SIZE.rows }),
    encode: (input) => Buffer.from(DATA + input),
    decode: (message) => (message[0] === DATA.charCodeAt(0) ? message.subarray(1) : undefined),
  };
  const prepare = (_scope: Scope, script: string) => {
    load(script);
    return dialect;
  };
  return {
    prepare,
    open: (scope: Scope, script: string) => whenReady(connect(scope, prepare(scope, script))),
  };
}
