import type { Client } from "../client/index.js";

/**
 * What the CLI lends a built-in plugin's command.
 * @experimental
 */
export interface CommandLine {
  readonly client: Client;
  /** The command's arguments and options, as `config/built-in-commands.ts` declares them. */
  readonly args: readonly (string | undefined)[];
  readonly options: Readonly<Record<string, unknown>>;
  print(text: string): void;
  printJson(value: unknown): void;
  printTable(header: readonly string[], rows: readonly (readonly string[])[]): void;
  /** A remark for the person, on standard error. */
  note(text: string): void;
  /** Colours text, where the output takes colour. */
  paint(style: "bold" | "dim" | "red" | "green" | "yellow", text: string): string;
  /** One line of foreign text, made unable to send the terminal a command. */
  printable(text: string): string;
}
