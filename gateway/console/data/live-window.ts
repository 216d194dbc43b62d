import { readProblem } from "../sql/problem";
import { pageQuery, resultSize, toPageable, type Pageable } from "../sql/select";
import type { Entry, Grid, LiveCopy, Snapshot } from "./client";
import {
  cellsOf,
  reasonOf,
  type ResultSource,
  type ResultState,
  type ResultWindow,
} from "./result";
import { NO_ROWS, type Column, type Row, type Slice } from "./slice";

// Rows held on each side of those wanted, and how few may be left before the window moves.
const MARGIN = 60;
const SLACK = 20;

interface Range {
  readonly first: number;
  readonly end: number;
}

export function liveResult(grid: Grid, query: string): ResultSource {
  return (onState) => new LiveWindow(grid, query, onState);
}

function columnsOf({ columns, key, order: [leading] }: Snapshot): Column[] {
  return columns.map(({ name, type }) => ({
    name,
    type,
    isKey: key.some((column) => column.name === name),
    ...(leading?.column === name && { sort: leading.descending ? "descending" : "ascending" }),
  }));
}

/**
 * Subscribes to only the wanted rows of a query, and moves by modifying its LIMIT and OFFSET.
 * A query whose own LIMIT or OFFSET is computed is held whole.
 */
class LiveWindow implements ResultWindow {
  readonly #grid: Grid;
  readonly #query: string;
  readonly #onState: (state: ResultState) => void;
  readonly #converted = new WeakMap<Entry, Row>();
  #pageable: Pageable | undefined;
  #copy: LiveCopy;
  #unlisten: (() => void) | undefined;
  #previous: Snapshot | undefined;
  #slice = NO_ROWS;
  #asked: Range = { first: 0, end: 2 * MARGIN };
  #wanted: Range = { first: 0, end: 0 };
  #refusal: string | undefined;

  constructor(grid: Grid, query: string, onState: (state: ResultState) => void) {
    this.#grid = grid;
    this.#query = query;
    this.#onState = onState;
    this.#pageable = toPageable(query);
    this.#copy = this.#subscribe();
  }

  want(first: number, end: number): void {
    this.#wanted = { first, end };
    void this.#move();
  }

  close(): void {
    this.#unlisten?.();
    this.#unlisten = undefined;
    this.#copy.cancel();
  }

  #subscribe(): LiveCopy {
    const text = this.#pageable ? pageQuery(this.#pageable, 0, this.#asked.end) : this.#query;
    const copy = this.#grid.copy(text);
    this.#unlisten = copy.onChange(() => {
      this.#report();
    });
    return copy;
  }

  async #move(): Promise<void> {
    if (!this.#pageable || this.#slice === NO_ROWS || this.#copy.state === "ended") return;
    const { first, end } = this.#wanted;
    const startIsHeld = this.#asked.first <= Math.max(0, first - SLACK);
    const endIsHeld = this.#asked.end >= Math.min(this.#slice.total, end + SLACK);
    if (startIsHeld && endIsHeld) return;

    const asked = { first: Math.max(0, first - MARGIN), end: end + MARGIN };
    this.#asked = asked;
    try {
      await this.#copy.modify(pageQuery(this.#pageable, asked.first, asked.end - asked.first));
      this.#refusal = undefined;
    } catch (thrown) {
      this.#refusal = reasonOf(thrown);
    }
    if (this.#unlisten) this.#report();
  }

  #report(): void {
    const snapshot = this.#copy.snapshot();
    if (this.#blamesWindow(snapshot)) {
      this.close();
      this.#pageable = undefined;
      this.#copy = this.#subscribe();
      return;
    }
    if (snapshot.columns.length > 0) this.#slice = this.#cut(snapshot);
    this.#previous = snapshot;
    const isSliding = snapshot.state === "loading" && this.#slice !== NO_ROWS;
    const status = isSliding ? "live" : snapshot.state;
    this.#onState({ status, reason: snapshot.reason ?? this.#refusal, slice: this.#slice });
    void this.#move();
  }

  /** A query that stops short fails at the added LIMIT. Its user needs the error without that. */
  #blamesWindow({ error, query }: Snapshot): boolean {
    if (!error || !this.#pageable) return false;
    const { place } = readProblem(error.message, { text: query, start: 0 });
    return place !== undefined && place.end > this.#pageable.body.length;
  }

  #cut(snapshot: Snapshot): Slice {
    const previous = this.#previous;
    const inPlace = previous?.state === "live" && previous.query === snapshot.query;
    const known = new Set(previous?.entries.map((entry) => entry.id));
    const rows = snapshot.entries.map((entry) => {
      const row = this.#converted.get(entry) ?? {
        key: entry.id,
        cells: cellsOf(entry.row, snapshot.columns),
      };
      this.#converted.set(entry, row);
      return inPlace && !known.has(entry.id) ? { ...row, isNew: true } : row;
    });
    const columns = columnsOf(snapshot);
    if (!this.#pageable) return { columns, rows, first: 0, total: rows.length };
    const first = (toPageable(snapshot.query)?.offset ?? 0) - this.#pageable.offset;
    return { columns, rows, first, total: resultSize(this.#pageable, snapshot.total ?? 0) };
  }
}
