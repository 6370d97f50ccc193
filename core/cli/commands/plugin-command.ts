import type { Command } from "commander";
import type { PluginCommand } from "../../../config/built-in-commands.js";
import type { CommandLine } from "../../plugin/command-line.js";
import { note, paint, print, printable, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { connectOrStart } from "../start-daemon.js";
import { printTable } from "../table.js";

export async function runPluginCommand(
  { url, run, progress }: PluginCommand,
  command: Command,
): Promise<number | undefined> {
  const line: CommandLine = {
    client: await connectOrStart(),
    args: command.processedArgs,
    options: command.opts(),
    print,
    printJson,
    printTable,
    note,
    paint,
    printable,
  };
  const work = async (): Promise<number | undefined> => (await import(url))[run](line);
  return progress === undefined ? work() : withProgress(progress, work);
}
