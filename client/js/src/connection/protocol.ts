// What the server sends on /v1/ws?numbers=string&parts=true. docs/http.md is the contract.
import { type Code, LivegridError } from "../errors.js";
import type { Column } from "../values/value.js";

export const MESSAGE_BYTES = 4 * 2 ** 20;

/** Fresh from `JSON.parse`, and decoded in place. */
export type WireRow = Record<string, unknown>;

export interface Failure {
  code: Code;
  reason: string;
}

export interface Position {
  history: string;
  sequences: (number | string)[];
}

export interface WireLayout {
  key: Column[];
  columns: Column[];
  order: { column: number; descending: boolean; nulls_first: boolean }[];
  unselected: number;
}

export type WireRowEvent = { query: number; key: WireRow } & (
  | { op: "add" | "update"; row: WireRow }
  | { op: "remove"; reason: "filtered" | "deleted" | "expired" }
);

export type Notice = { query: number } & (
  | ({ op: "started"; binding?: string } & WireLayout)
  | { op: "live"; rows?: number }
  | { op: "total"; rows: number }
  | { op: "stale" | "reset"; reason: string }
  | { op: "modified"; binding?: string }
  | ({ op: "error" | "refused" } & Failure)
  | { op: "cancelled" }
);

export type WireEvent = WireRowEvent | Notice | ({ op: "barrier"; id: number } & Partial<Failure>);

export interface WireResult {
  columns: Column[];
  rows: WireRow[];
  rows_written: number;
}

export interface WireOutcome {
  rows_written?: number;
  refusals?: ({ operation: number } & Failure)[];
}

export type Message =
  | { op: "frame"; events: WireEvent[]; position?: Position }
  | { op: "result"; id: number; results?: WireResult[]; error?: Failure }
  | ({ op: "written"; id: number; error?: Failure } & WireOutcome)
  | { op: "beat" }
  | ({ op: "error" } & Failure);

/** A piece of the text of a long message. */
export interface Part {
  op: "part";
  text: string;
  last?: boolean;
}

export function errorOf({ code, reason }: Failure): LivegridError {
  return new LivegridError(code, reason);
}
