import { quoteTable } from "../sql/names";
import type { Grid, LiveCopy } from "./client";
import { reasonOf } from "./result";

export interface Table {
  readonly name: string;
  readonly kind: string;
  readonly ttl: string | null;
  /** Unknown to a user who may read only some of them. */
  readonly rows: number | undefined;
}

export interface Field {
  readonly name: string;
  readonly type: string;
  readonly nullable: boolean;
  readonly primary_key: boolean;
  readonly partition_by: boolean;
  readonly version_by: boolean;
}

type Listed = Omit<Table, "rows">;

interface Counted {
  readonly name: string;
  readonly id: bigint;
  readonly rows: bigint | null;
}

/**
 * The tables that the user may use. sys.tables is live but leaves out those with a row rule, so the
 * list comes from SHOW TABLES, which is asked again whenever sys.tables gains or loses one.
 */
export class Tables {
  readonly #grid: Grid;
  readonly #counts: LiveCopy<Counted>;
  readonly #listeners: (() => void)[] = [];
  #listed: readonly Listed[] | undefined;
  #ids: string | undefined;
  #version = 0;
  #failure: string | undefined;

  constructor(grid: Grid) {
    this.#grid = grid;
    this.#counts = grid.copy<Counted>("select name, id, rows from sys.tables");
    this.#counts.onChange(() => {
      const ids = [this.#counts.state, ...this.#counts.rows.map((row) => row.id)].join();
      if (ids !== this.#ids) void this.refresh();
      this.#ids = ids;
      this.#announce();
    });
  }

  /** Undefined until the server has answered. */
  get list(): Table[] | undefined {
    const counts = new Map(this.#counts.rows.map(({ name, rows }) => [name, rows]));
    return this.#listed?.map((table) => {
      const rows = counts.get(table.name) ?? undefined;
      return { ...table, rows: rows === undefined ? undefined : Number(rows) };
    });
  }

  /** Rises whenever a table may have been created, altered or dropped. */
  get version(): number {
    return this.#version;
  }

  get isStale(): boolean {
    return this.#counts.state !== "live";
  }

  /** Why the last refresh failed, or the counts have stopped for good. */
  get failure(): string | undefined {
    return this.#failure ?? this.#counts.error?.message;
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  async refresh(): Promise<void> {
    try {
      this.#listed = (await this.#grid.sql<Listed>("show tables")).rows;
      this.#failure = undefined;
      this.#version++;
    } catch (thrown) {
      this.#failure = reasonOf(thrown);
    }
    this.#announce();
  }

  async describe(name: string): Promise<readonly Field[]> {
    return (await this.#grid.sql<Field>(`describe ${quoteTable(name)}`)).rows;
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }
}
