/** Git's credential helper. Its arguments are the broker's socket, and git's action. */
import { text } from "node:stream/consumers";
import { complain, redeem } from "./redeem.js";

const [socketPath = "", action] = process.argv.slice(2);
const lines = (await text(process.stdin)).split("\n");
const field = (name: string): string =>
  lines.find((line) => line.startsWith(`${name}=`))?.slice(name.length + 1) ?? "";

try {
  const { username, token } = await redeem(socketPath, {
    program: "git",
    protocol: field("protocol"),
    host: field("host"),
    path: field("path"),
    rejected: action === "erase",
  });
  process.stdout.write(`username=${username}\npassword=${token}\n`);
} catch (error) {
  complain(error);
  // Stops git from asking another helper, or a person.
  process.stdout.write("quit=1\n");
}
