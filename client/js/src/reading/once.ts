import { closedError } from "../connection/link.js";
import { LivegridError } from "../errors.js";
import type { Column, Input, Row } from "../values/value.js";
import type { Result } from "../writing/caller.js";
import type { Layout } from "./events.js";
import type { Session } from "./session.js";

/** A query's result as a snapshot, which unlike a statement's may be of any size. */
export function readOnce(
  session: Session,
  query: string,
  parameters: readonly Input[],
): Promise<Result> {
  return new Promise((resolve, reject) => {
    let layout: Layout = { key: [], columns: [], order: [] };
    let rows: Row[] = [];
    session.subscribe(
      query,
      parameters,
      { once: true },
      {
        take: (events) => {
          for (const event of events) {
            if (event.op === "started") layout = event.layout;
            else if (event.op === "add") rows.push(event.row);
            else if (event.op === "reset") rows = [];
            else if (event.op === "live") resolve(resultOf(layout, rows));
            else if (event.op === "error") reject(new LivegridError(event.code, event.reason));
          }
        },
        end: () => {
          reject(closedError());
        },
      },
    );
  });
}

function resultOf({ columns, order }: Layout, rows: Row[]): Result {
  const exact = order.every(({ column }) => columns.some(({ name }) => name === column));
  return { columns, rows: exact ? rows : rows.map((row) => only(columns, row)), rowsWritten: 0 };
}

function only(columns: readonly Column[], row: Row): Row {
  return Object.fromEntries(columns.map(({ name }) => [name, row[name] ?? null]));
}
