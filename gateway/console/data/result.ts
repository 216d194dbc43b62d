import { valueText, type Result, type Row as Values, type State } from "./client";
import type { Cell, Slice } from "./slice";

/** `once` is a result that was never live, and `stopped` one that the user has ended. */
export type Status = State | "once" | "stopped";

export interface ResultState {
  readonly status: Status;
  /** Why it is stale or has ended, or why its window could not move. */
  readonly reason?: string | undefined;
  readonly slice: Slice;
}

/** A part of a result, which follows what is asked of it. */
export interface ResultWindow {
  /** Asks for the rows from `first` up to, but without, `end`. */
  want(first: number, end: number): void;
  close(): void;
}

/** Each call opens another window on one result. `onState` is not called before it returns. */
export type ResultSource = (onState: (state: ResultState) => void) => ResultWindow;

export function cellsOf(values: Values, columns: readonly { name: string }[]): Cell[] {
  return columns.map(({ name }) => {
    const value = values[name] ?? null;
    return value === null ? null : valueText(value);
  });
}

function sliceOf({ columns, rows }: Result): Slice {
  return {
    columns: columns.map(({ name, type }) => ({ name, type, isKey: false })),
    rows: rows.map((values, i) => ({ key: String(i), cells: cellsOf(values, columns) })),
    first: 0,
    total: rows.length,
  };
}

export function fixedResult(answer: Result): ResultSource {
  const slice = sliceOf(answer);
  return (onState) => {
    const timer = setTimeout(() => {
      onState({ status: "once", slice });
    });
    return {
      want: () => undefined,
      close: () => {
        clearTimeout(timer);
      },
    };
  };
}

export function reasonOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
