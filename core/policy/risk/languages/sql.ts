import { type Finding, high, moderate } from "../finding.js";
import { UNKNOWN } from "../word.js";

const STRING_OR_COMMENT = /'[^']*'|"[^"]*"|--[^\n]*|\/\*(?!!)[^*]*\*\//g;

const DESTROYS =
  /\b(drop\s|truncate\s|delete\s+(from|where)|set\s+global\s|reset\s+(master|slave|replica)|purge\s+binary|shutdown|revoke\s|grant\s|(alter|create)\s+(user|role|system)|pg_terminate_backend)|^\.restore/;
const ESCAPES = /\\!|^\.(shell|system)|^system\s|\b(from|to)\s+program\b/m;
const READS =
  /^(select|with|show|explain|describe|desc|values|table|pragma\s+\w+\s*(\(|$)|\\[dlx]|\.(tables|schema|indexes|databases|headers?|mode|dump))/;
const WRITES = /\b(insert|update|into|merge|create|alter|setval|writefile)\b/;

function rateStatement(statement: string): Finding | undefined {
  if (ESCAPES.test(statement)) return high("runs a shell command from SQL");
  if (DESTROYS.test(statement)) return high("destroys data, or changes who may reach it");
  if (/^update\b/.test(statement) && !/\bwhere\b(?!\s+(true|1\s*=\s*1|1)$)/.test(statement))
    return high("overwrites every row of a table");
  if (statement.startsWith(UNKNOWN)) return high("runs SQL that is not known until it runs");
  const onlyReads = READS.test(statement) && !WRITES.test(statement) && !/\n[^\S\n]*[.\\]/.test(statement);
  return onlyReads ? undefined : moderate("changes a database");
}

/** What the statements do, as far as their keywords tell. */
export function rateSql(sql: string): Finding[] {
  const statements = sql.toLowerCase().replace(STRING_OR_COMMENT, " ").split(";");
  const findings = statements
    .map((each) => each.trim())
    .filter(Boolean)
    .flatMap((each) => rateStatement(each) ?? []);
  return [...new Map(findings.map((finding) => [finding.reason, finding])).values()];
}
