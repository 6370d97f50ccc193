/**
 * Preloaded into the daemon, and from there into its threads and its host, which inherit no options.
 * Each listens on a socket in the folder that this file was copied to, and answers with its live heap.
 */

const childProcess = require("node:child_process");
const { syncBuiltinESMExports } = require("node:module");
const { createServer } = require("node:net");
const { join } = require("node:path");
const { getHeapSpaceStatistics, setFlagsFromString } = require("node:v8");
const { runInNewContext } = require("node:vm");
const threads = require("node:worker_threads");

const PRELOAD = ["--require", __filename];
const { spawn } = childProcess;

childProcess.spawn = (file, args, ...rest) =>
  spawn(file, file === process.execPath ? [...PRELOAD, ...args] : args, ...rest);
threads.Worker = class extends threads.Worker {
  constructor(file, options) {
    super(file, { ...options, execArgv: [...PRELOAD, ...(options?.execArgv ?? [])] });
  }
};
syncBuiltinESMExports();

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

createServer((socket) => {
  // The second collection waits for the buffers that the first one found dead.
  collectGarbage();
  collectGarbage();
  const { heapUsed, external } = process.memoryUsage();
  // Compiled code grows for as long as functions become hot, and is no leak.
  const code = getHeapSpaceStatistics().find(({ space_name }) => space_name === "code_space");
  socket.end(String(heapUsed + external - code.space_used_size));
})
  .listen(join(__dirname, `${process.pid}-${threads.threadId}.sock`))
  .unref();
