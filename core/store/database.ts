import type Sqlite from "libsql";
import type { z } from "zod";
import { errnoOf, messageOf } from "../api/errors.js";
import type { Logger } from "../plugin/plugin.js";
import { type Connection, damaged, openStore } from "./open.js";

type Value = string | number | null;
type Write = readonly [sql: string, values: readonly Value[]];

const RETRY_MS = 2000;
const MOST_WAITING = 50_000;
const DISK_FAULTS = /^SQLITE_(FULL|IOERR|READONLY|CANTOPEN|BUSY|CORRUPT|NOTADB)/;

/** The SQLite store. A write that the disk refuses waits in memory and is retried, so sessions keep working. */
export class Database {
  readonly #db: Connection;
  readonly #statements = new Map<string, Sqlite.Statement>();
  #waiting: Write[][] = [];
  #transaction: Write[] | undefined;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;
  /** Set while writes are failing. */
  warning: string | undefined;

  constructor(
    readonly path: string,
    private readonly log: Logger,
  ) {
    this.#db = openStore(path);
  }

  read<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#statement(sql).all(values) as Row[];
  }

  /** Reads a column of JSON. One that does not fit its schema means that the store is damaged. */
  decode<T>(schema: z.ZodType<T>, json: string, what: string): T {
    try {
      return schema.parse(JSON.parse(json));
    } catch (error) {
      throw damaged(this.path, `${what} cannot be read (${messageOf(error).replace(/\s+/g, " ")})`);
    }
  }

  /** Reads the `record` column of rows that have an `id`. */
  readRecords<T>(schema: z.ZodType<T>, noun: string, sql: string, values: readonly Value[]): T[] {
    return this.read<{ id: string; record: string }>(sql, ...values).map(({ id, record }) =>
      this.decode(schema, record, `${noun} ${id}`),
    );
  }

  /** Adds or replaces a row of something that belongs to a session, and keeps its place in the order. */
  saveRecord(
    table: "approvals" | "messages",
    record: { id: string; session_id: string },
    isOpen: boolean,
  ): void {
    this.write(
      `INSERT INTO ${table} VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET is_open = excluded.is_open, record = excluded.record`,
      record.id,
      record.session_id,
      Number(isOpen),
      JSON.stringify(record),
    );
  }

  write(sql: string, ...values: Value[]): void {
    this.atomically(() => this.#transaction?.push([sql, values]));
  }

  /** The writes that `work` makes are stored together or not at all, once it has returned. */
  atomically(work: () => void): void {
    if (this.#transaction) {
      work();
      return;
    }
    const writes: Write[] = [];
    this.#transaction = writes;
    try {
      work();
    } finally {
      this.#transaction = undefined;
    }
    if (this.#closed || writes.length === 0) return;
    if (this.#waiting.push(writes) > MOST_WAITING) this.#waiting.shift();
    if (!this.#retry) this.#flush();
  }

  close(): void {
    this.#flush();
    clearTimeout(this.#retry);
    this.#closed = true;
    if (this.#waiting.length > 0)
      this.log.error({ writes: this.#waiting.length }, "writes to the store were lost");
    // The library keeps the file open until its statements are collected, so closing would not do this.
    else this.#db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    this.#db.close();
  }

  #flush(): void {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    for (let writes = this.#waiting[0]; writes; writes = this.#waiting[0]) {
      try {
        this.#commit(writes);
      } catch (err) {
        if (DISK_FAULTS.test(errnoOf(err) ?? "")) {
          if (!this.warning) this.log.error({ err }, "the store cannot be written; changes wait in memory");
          this.warning = `the store cannot be written, so changes wait in memory: ${messageOf(err)}`;
          this.#retry = setTimeout(() => this.#flush(), RETRY_MS).unref();
          return;
        }
        this.log.error({ err }, "the store refused a write");
      }
      this.#waiting.shift();
    }
    if (this.warning) this.log.info("the store can be written again");
    this.warning = undefined;
  }

  #commit(writes: readonly Write[]): void {
    this.#db.exec("BEGIN");
    try {
      for (const [sql, values] of writes) this.#statement(sql).run([...values]);
      this.#db.exec("COMMIT");
    } catch (error) {
      this.#statements.clear();
      if (this.#db.inTransaction) this.#db.exec("ROLLBACK");
      throw error;
    }
  }

  #statement(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
