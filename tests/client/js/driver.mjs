// The JavaScript client behind the protocol of ../scenarios/README.md.
import { createInterface } from "node:readline";

import { connect, Decimal, LivegridError, Timestamp } from "./library.mjs";

const READERS = {
  int64: BigInt,
  double: Number,
  decimal: (text) => Decimal.parse(text),
  timestamp: (text) => new Timestamp(BigInt(text)),
  bytes: (text) => Buffer.from(text, "hex"),
};

function valueIn(value) {
  if (value === null || typeof value !== "object") return value;
  const [[type, text]] = Object.entries(value);
  return READERS[type](text);
}

function valueOut(value) {
  if (typeof value === "bigint") return { int64: String(value) };
  if (typeof value === "number") return { double: String(value) };
  if (value instanceof Decimal) return { decimal: String(value) };
  if (value instanceof Timestamp) return { timestamp: String(value.nanos) };
  if (value instanceof Uint8Array) return { bytes: Buffer.from(value).toString("hex") };
  return value;
}

const eachValue = (convert) => (row) =>
  row && Object.fromEntries(Object.entries(row).map(([name, value]) => [name, convert(value)]));
const rowIn = eachValue(valueIn);
const rowOut = eachValue(valueOut);
const failure = ({ code, message }) => ({ code, reason: message });

let grid;
const named = new Map();
const collected = new Map();

async function collect(stream, events) {
  try {
    for await (const event of stream) {
      if (event.op === "started" || event.op === "modified") continue;
      events.push({ ...event, key: rowOut(event.key), row: rowOut(event.row) });
    }
  } catch (error) {
    if (!(error instanceof LivegridError)) throw error;
    events.push({ op: "error", ...failure(error) });
  }
}

const requests = {
  connect({ address, token }) {
    grid = connect(address.split(","), { token });
  },
  close() {
    grid?.close();
    named.clear();
    collected.clear();
  },
  token: ({ token }) => grid.setToken(token),
  async sql({ statements, parameters }) {
    const { rows, rowsWritten } = await grid.sql(statements, parameters.map(valueIn));
    return { rows: rows.map(rowOut), rows_written: rowsWritten };
  },
  async write({ table, kind, rows }) {
    const refusals = [];
    const onRefusal = ({ index, code, reason }) =>
      refusals.push({ operation: index, code, reason });
    const { rowsWritten } = await grid[kind](table, rows.map(rowIn), { onRefusal });
    return { rows_written: rowsWritten, refusals };
  },
  async transact({ operations }) {
    await grid.transact(
      operations.map(({ table, kind, row, required_version }) => ({
        table,
        [kind]: rowIn(row),
        requiredVersion: valueIn(required_version),
      })),
    );
  },
  resume_token: ({ name }) => ({ resume_token: named.get(name).resumeToken }),
  subscribe({ name, query, parameters, resume_token: resumeToken }) {
    named.set(name, grid.subscribe(query, parameters.map(valueIn), { resumeToken }));
    collected.set(name, []);
    void collect(named.get(name), collected.get(name));
  },
  async events({ name }) {
    await new Promise(setImmediate); // The loop reads what has arrived.
    return { events: collected.get(name).splice(0) };
  },
  copy({ name, query, parameters }) {
    named.set(name, grid.copy(query, parameters.map(valueIn)));
  },
  look({ name }) {
    const { state, rows, total, error } = named.get(name).snapshot();
    return {
      state,
      rows: rows.map(rowOut),
      total: total ?? null,
      failure: error && failure(error),
    };
  },
  modify: ({ name, query, parameters }) => named.get(name).modify(query, parameters.map(valueIn)),
  cancel: ({ name }) => named.get(name).cancel(),
  barrier: () => grid.barrier(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  let answer;
  try {
    answer = (await requests[request.op](request)) ?? {};
  } catch (error) {
    if (!(error instanceof LivegridError)) throw error;
    answer = { error: failure(error) };
  }
  console.log(JSON.stringify(answer));
}
requests.close();
