import { LivegridError, quote } from "../errors.js";
import { compareValues } from "../values/order.js";
import type { Column, Input, Row } from "../values/value.js";
import type { Event, Layout, RowEvent } from "./events.js";
import { type Entry, SortedRows } from "./sorted_rows.js";

/**
 * - `loading`: the first rows, or those of a modified query, are on their way.
 * - `live`: the rows are current.
 * - `stale`: they may be behind.
 * - `ended`: the query has failed, or was cancelled.
 */
export type State = "loading" | "live" | "stale" | "ended";

/** A result between two frames. It never changes, and unchanged rows are shared with the next. */
export interface Snapshot<R = Row> {
  readonly state: State;
  /** Why it is stale or has ended. */
  readonly reason: string | undefined;
  /** What ended the query, unless it was cancelled. */
  readonly error: LivegridError | undefined;
  /** In the query's order. Always a whole result: the last one stays until the next is complete. */
  readonly rows: readonly R[];
  /** The same rows with their keys. */
  readonly entries: readonly Entry<R>[];
  /** Of a window: how many rows match in all. */
  readonly total: number | undefined;
  /** Empty until the first `live`, as are `key` and `order`. */
  readonly columns: readonly Column[];
  readonly key: readonly Column[];
  readonly order: Layout["order"];
  /** What `rows` are the result of, which tells where a moving window stands. */
  readonly query: string;
  readonly parameters: readonly Input[];
}

export interface Asked {
  readonly query: string;
  readonly parameters: readonly Input[];
}

const NO_LAYOUT: Layout = { key: [], columns: [], order: [] };

/** What a query's events add up to. */
export class CopyState {
  state: State = "loading";
  error: LivegridError | undefined;
  total: number | undefined;
  layout = NO_LAYOUT;
  rows = new SortedRows(NO_LAYOUT);
  #reason: string | undefined;
  #asked: Asked;
  #snapshot: Snapshot | undefined;

  // What takes effect at the next `live`: a new result, or a modification's changes to this one.
  #nextAsked: Asked;
  #nextLayout = NO_LAYOUT;
  #nextRows: SortedRows | undefined;
  #difference: RowEvent[] | undefined;

  constructor(query: string, parameters: readonly Input[]) {
    this.#asked = this.#nextAsked = { query, parameters };
  }

  /** The query as the server last accepted it. */
  get accepted(): Asked {
    return this.#nextAsked;
  }

  /** The events of a new subscription follow. */
  restart(query: string, parameters: readonly Input[]): void {
    this.#nextAsked = { query, parameters };
    if (this.state === "ended") this.#become("loading");
    this.error = undefined;
  }

  /** No more events follow. */
  end(reason: string, error?: LivegridError): void {
    this.#nextRows = this.#difference = undefined;
    this.error = error;
    this.#become("ended", reason);
  }

  /** It has been cancelled, but may be restarted. */
  rest(): void {
    if (this.layout === NO_LAYOUT) this.#become("loading");
    else this.#become("stale", this.#reason);
  }

  /** Returns whether there is a new snapshot. */
  apply(events: readonly Event[]): boolean {
    let changed = false;
    try {
      for (const event of events) changed = this.#applyOne(event) || changed;
    } catch (thrown) {
      if (!(thrown instanceof LivegridError)) throw thrown;
      this.end(thrown.message, thrown);
      changed = true;
    }
    if (changed) this.#snapshot = undefined;
    return changed;
  }

  snapshot(): Snapshot {
    return (this.#snapshot ??= {
      state: this.state,
      reason: this.#reason,
      error: this.error,
      total: this.total,
      ...this.rows.sorted(),
      ...this.layout,
      ...this.#asked,
    });
  }

  #applyOne(event: Event): boolean {
    switch (event.op) {
      case "add":
      case "update":
      case "remove":
        if (this.#nextRows !== undefined) change(this.#nextRows, event, this.#previous(event));
        else if (this.#difference !== undefined) this.#difference.push(event);
        else change(this.rows, event);
        return this.#isWhole();
      case "started":
        this.#nextLayout = event.layout;
        this.#startOver();
        return false;
      case "reset":
        this.#startOver();
        return this.layout !== NO_LAYOUT && this.#become("stale", event.reason);
      case "modified":
        this.#nextAsked = { query: event.query, parameters: event.parameters };
        if (this.#isWhole()) this.#difference = [];
        return this.state === "live" && this.#become("loading");
      case "total":
        if (this.#isWhole()) this.total = event.rows;
        return this.#isWhole();
      case "live":
        this.#complete(event.rows);
        return this.#become("live");
      case "stale":
        return this.#become("stale", event.reason);
      case "error":
        this.end(event.reason, new LivegridError(event.code, event.reason));
        return true;
    }
  }

  #isWhole(): boolean {
    return this.#nextRows === undefined && this.#difference === undefined;
  }

  /** The entry that a row of a new snapshot may be able to keep. */
  #previous(event: RowEvent): Entry | undefined {
    return this.layout === this.#nextLayout ? this.rows.get(event.id) : undefined;
  }

  #startOver(): void {
    this.#nextRows = new SortedRows(this.#nextLayout);
    this.#difference = undefined;
  }

  #complete(total: number | undefined): void {
    for (const event of this.#difference ?? []) change(this.rows, event);
    this.rows = this.#nextRows ?? this.rows;
    this.#nextRows = this.#difference = undefined;
    this.layout = this.#nextLayout;
    this.#asked = this.#nextAsked;
    this.total = total;
  }

  #become(state: State, reason?: string): true {
    this.state = state;
    this.#reason = reason;
    this.#snapshot = undefined;
    return true;
  }
}

function change(rows: SortedRows, event: RowEvent, previous?: Entry): void {
  const { id } = event;
  const before = rows.get(id);
  if (event.op === "add") {
    if (before !== undefined) throw inexact(event, "already holds");
    const kept = previous !== undefined && sameRow(previous.row, event.row);
    rows.replace(id, before, kept ? previous : { id, key: event.key, row: event.row });
  } else if (before === undefined) {
    throw inexact(event, "does not hold");
  } else if (event.op === "update") {
    const row = { ...before.row, ...event.row } as Row;
    rows.replace(id, before, { id: before.id, key: before.key, row });
  } else {
    rows.replace(id, before, undefined);
  }
}

function sameRow(a: Row, b: Row): boolean {
  return Object.keys(a).every((name) => compareValues(a[name] ?? null, b[name] ?? null) === 0);
}

function inexact({ op, id }: RowEvent, fault: string): LivegridError {
  return new LivegridError("DATA_LOSS", `"${op}" of a row that the copy ${fault}: ${quote(id)}`);
}
