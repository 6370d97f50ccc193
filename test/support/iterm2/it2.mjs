// The stand-in's `it2` program. Like the real one it only talks to the app, at the socket that its first argument names.
import { connect } from "node:net";
import { json } from "node:stream/consumers";

const [socket, ...args] = process.argv.slice(2);
const answer = await json(connect(socket).end(JSON.stringify(args))).catch(() => ({
  status: 2,
  text: "Error: Not running inside iTerm2 or Python API not enabled.",
}));
if (answer.text) (answer.status === 0 ? console.log : console.error)(answer.text);
process.exitCode = answer.status;
