import type { QueryResult } from "kysely";
import type pg from "pg";

export interface Query {
  sql: string;
  parameters: readonly unknown[];
}

type Rows = QueryResult<Record<string, unknown>>;
type Column = { name: string; parse(text: string): unknown };

/** Sends the queries in one round trip. After one that fails, PostgreSQL skips the rest. */
export function sendPipeline(client: pg.ClientBase, queries: readonly Query[]): Promise<Rows[]> {
  return new Promise((resolve, reject) => {
    client.query(new Pipeline(client, queries, (error, results) => (error ? reject(error) : resolve(results))));
  });
}

/**
 * node-postgres's own pipeline mode ends each query with a Sync, so a write behind a failed BEGIN would commit alone.
 * This has one Sync. Its statements are unnamed, which a transaction-mode pooler needs.
 */
class Pipeline implements pg.Submittable {
  private readonly results: Rows[] = [];
  private columns: Column[] = [];
  private rows: Record<string, unknown>[] = [];

  constructor(
    private readonly client: pg.ClientBase,
    private readonly queries: readonly Query[],
    /** The client wraps it, by this name, to time the query out. */
    public callback: (error: Error | undefined, results: Rows[]) => void,
  ) {}

  submit(connection: pg.Connection): void {
    connection.stream.cork();
    for (const { sql, parameters } of this.queries) {
      connection.parse({ name: "", text: sql, types: [] }, true);
      connection.bind({ values: parameters.map(asText) }, true);
      connection.describe({ type: "P", name: "" }, true);
      connection.execute({}, true);
    }
    connection.sync();
    connection.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.columns = fields.map(({ name, dataTypeID }) => ({
      name,
      parse: this.client.getTypeParser(dataTypeID) as Column["parse"],
    }));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const row: Record<string, unknown> = {};
    for (const [index, column] of this.columns.entries()) {
      const text = fields[index] ?? null;
      row[column.name] = text === null ? null : column.parse(text);
    }
    this.rows.push(row);
  }

  handleCommandComplete({ text }: { text: string }): void {
    const count = /^(?:INSERT \d+|UPDATE|DELETE) (\d+)$/.exec(text)?.[1];
    this.results.push({ rows: this.rows, ...(count !== undefined && { numAffectedRows: BigInt(count) }) });
    this.rows = [];
  }

  handleError(error: Error): void {
    this.callback(error, []);
  }

  handleReadyForQuery(): void {
    this.callback(undefined, this.results);
  }
}

/** The store's columns hold only text and numbers. */
function asText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  return typeof value === "string" ? value : JSON.stringify(value);
}
