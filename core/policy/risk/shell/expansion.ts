import type * as Syntax from "unbash";
import { forEachChild, parse } from "unbash";
import { high } from "../finding.js";
import { UNKNOWN_FOLDER } from "../paths/site.js";
import { consequenceOf, HIDDEN_SUBSCRIPT, hidesSubscript } from "../variables.js";
import { joined, literal, standIn, UNKNOWN_WORD, type Word, withText } from "../word.js";
import { expandBraces } from "./braces.js";
import { parsingCost } from "./parsing-cost.js";
import { addUnreadable } from "./parts.js";
import { inner, recall, remember, type Scope, spend } from "./scope.js";

/** Rates the script inside a substitution, and gives what it prints. */
export type Substitute = (script: Syntax.ParsedScript | undefined, scope: Scope) => Word;

/** A stretch of a word, and whether white space in it splits the word. */
type Piece = Word & { readonly splits?: boolean };

/** Turns the parser's words into what a program will get, rating each substitution on the way. */
export class Expansion {
  constructor(
    private readonly scope: Scope,
    private readonly substitute: Substitute,
  ) {}

  /** The same, for another scope. */
  in(scope: Scope): Expansion {
    return new Expansion(scope, this.substitute);
  }

  /** The arguments that one word becomes. */
  fields(node: Syntax.Word): Word[] {
    const hasBraces = node.parts?.some(({ type }) => type === "BraceExpansion");
    if (!hasBraces) return this.#split(node);
    this.visit(node);
    return expandBraces(node.text).flatMap((source) => {
      spend(this.scope, 1 + source.length / 20);
      const command = parse(`: ${source}`).commands[0]?.command;
      const word = command?.type === "Command" ? command.args[0] : undefined;
      return word?.type === "Word" ? this.#split(word) : [];
    });
  }

  /** A word where the shell does no splitting, as in an assignment. */
  single(node: Syntax.Word): Word {
    return { ...joined(this.#pieces(node), ""), source: node.text };
  }

  /** A here-document's text. */
  document({ text, parts }: Syntax.HereDocBody): Word {
    return parts
      ? joined(
          parts.flatMap((part) => this.#part(part, true)),
          "",
        )
      : literal(text);
  }

  /** Rates the substitutions anywhere under a node whose value is of no interest. */
  visit(root: Syntax.SyntaxNode): void {
    const pending = [root];
    for (let node = pending.pop(); node; node = pending.pop()) {
      spend(this.scope, 1);
      if ("script" in node) spend(this.scope, parsingCost(node.text));
      if (node.type === "Script") this.substitute(node, inner(this.scope));
      else forEachChild(node, (child) => void pending.push(child));
      this.#checkHiddenCode(node);
    }
  }

  #split(node: Syntax.Word): Word[] {
    const fields: Word[][] = [[]];
    for (const piece of this.#pieces(node)) {
      const texts = piece.splits ? piece.text.split(/\s+/) : [piece.text];
      spend(this.scope, texts.length);
      for (const [at, text] of texts.entries()) {
        if (at > 0) fields.push([]);
        if (!piece.splits) fields.at(-1)?.push(piece);
        else if (text) fields.at(-1)?.push({ ...piece, text, isGlob: /[*?[]/.test(text) });
      }
    }
    return fields
      .filter(({ length }) => length > 0)
      .map((field) => ({ ...joined(field, ""), source: node.text }));
  }

  #pieces(node: Syntax.Word): Piece[] {
    const pieces = node.parts?.flatMap((part) => this.#part(part, false)) ?? [literal(node.value)];
    const [first, ...rest] = pieces;
    const tilde = /^~[\w.+-]*(?=\/|$)/.exec(node.text)?.[0];
    if (!first || !tilde) return pieces;
    return [literal(this.#tilde(tilde)), withText(first, first.text.slice(tilde.length)), ...rest];
  }

  #tilde(prefix: string): string {
    if (prefix === "~") return recall(this.scope, "HOME").text;
    if (prefix === "~+") return recall(this.scope, "PWD").text;
    if (prefix === "~-") return UNKNOWN_FOLDER;
    const { home } = this.scope.survey.site;
    return home.endsWith(`/${prefix.slice(1)}`) ? home : `/home/${prefix.slice(1)}`;
  }

  #part(part: Syntax.WordPart, isQuoted: boolean): Piece[] {
    if ("script" in part) spend(this.scope, parsingCost(part.text));
    const expanded = (value: Word): Piece[] => [{ ...value, isStatic: false, splits: !isQuoted }];
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
      case "AnsiCQuoted":
        return [literal(part.value)];
      case "DoubleQuoted":
      case "LocaleString":
        return [literal(""), ...part.parts.flatMap((child) => this.#part(child, true))];
      case "SimpleExpansion":
        return expanded(recall(this.scope, part.text.slice(1)));
      case "ParameterExpansion":
        return expanded(this.#parameter(part));
      case "CommandExpansion":
        return expanded(this.substitute(part.script, inner(this.scope)));
      case "ProcessSubstitution":
        return [this.#pipeFile(part)];
      case "ArithmeticExpansion":
        this.visit(part);
        return [standIn("1000")];
      case "BraceExpansion":
        this.visit(part);
        return [literal(part.text)];
      case "Glob":
      case "ExtendedGlob":
        this.visit(part);
        return [{ ...standIn(part.type === "Glob" ? part.value : "*"), isGlob: true }];
    }
  }

  #pipeFile({ operator, script }: Syntax.ProcessSubstitutionPart): Word {
    const { input, survey } = this.scope;
    const scope = inner(this.scope, { input: operator === ">" ? (input ?? UNKNOWN_WORD) : input });
    const output = this.substitute(script, scope);
    const path = `/dev/fd/${survey.files.size + 63}`;
    survey.files.set(path, output);
    return { ...standIn(path), isFetched: output.isFetched };
  }

  #parameter(part: Syntax.ParameterExpansionPart): Word {
    this.visit(part);
    const { parameter, prefix, index, operation } = part;
    const value = recall(this.scope, parameter);
    if (operation?.type === "Default" && operation.operator.endsWith("=")) {
      remember(this.scope, parameter, UNKNOWN_WORD);
      if (consequenceOf(parameter, UNKNOWN_WORD))
        addUnreadable(this.scope, literal(part.text), high("sets a variable that decides what runs later"));
    }
    const keepsValue =
      !operation || (operation.type === "Default" && !operation.operator.endsWith("+") && value.text);
    return keepsValue && !prefix && !index ? value : { ...UNKNOWN_WORD, isFetched: value.isFetched };
  }

  /** Arithmetic runs a subscript even in quoted text, and `${x@P}` and zsh's `${(e)x}` run what a variable holds. */
  #checkHiddenCode(node: Syntax.SyntaxNode): void {
    const isText = node.type === "Word" || node.type === "ArithmeticWord";
    if (isText && hidesSubscript(literal(node.value)))
      addUnreadable(this.scope, literal(node.value), HIDDEN_SUBSCRIPT);
    if (node.type !== "ParameterExpansion") return;
    const { operation } = node;
    const runsCode =
      (operation?.type === "Transform" && operation.operand.value === "P") ||
      (operation?.type === "Unknown" && /^\([^)]*[e%]|^~|\$\(|`|\$\{/.test(operation.operator));
    if (runsCode) addUnreadable(this.scope, literal(node.text), high("runs code that a variable holds"));
  }
}
