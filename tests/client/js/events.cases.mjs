import assert from "node:assert/strict";

import { applyStrictly, dice, open, range, relay, t, test, until } from "./support.mjs";

const UNREAD_EVENTS = 65_536;

test("a loop that falls behind gets the net difference", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key, a int64, b int64)`);
  const query = `select * from ${t} where a % 5 <> 0`;
  const stream = grid.subscribe(query);
  const held = new Map();
  const roll = dice(3);
  const round = async (n) => {
    await grid.upsert(
      t,
      range(4000, (id) => ({ id, a: roll(1000), b: roll(2) ? n : undefined })),
    );
    await grid.barrier();
  };
  await round(0);
  while (held.size < 1000) applyStrictly(held, (await stream.next()).value);
  for (let n = 1; n <= 25; n++) await round(n);
  const { rows } = await grid.query(query);
  grid.close();

  let count = 0;
  for await (const event of stream) {
    applyStrictly(held, event);
    count++;
  }
  assert(count <= UNREAD_EVENTS, `${count} events were held`);
  assert.deepEqual(held, new Map(rows.map((row) => [String(row.id), row])));

  const resumed = open().subscribe(query, [], { resumeToken: stream.resumeToken });
  for (const op of ["started", "live"]) assert.equal((await resumed.next()).value.op, op);
});

test("with everyChange it is waited for, and holds up no other query", async (grid) => {
  await grid.sql(
    `create table ${t} (id int64 primary key, n int64); insert into ${t} values (0, 0)`,
  );
  let sockets = 0;
  const { WebSocket: Plain } = await import("ws");
  class WebSocket extends Plain {
    constructor(url) {
      super(url);
      sockets++;
      this.on("close", () => sockets--);
    }
  }
  const reader = open(undefined, { WebSocket });
  const stream = reader.subscribe(`select n from ${t}`, [], { everyChange: true });
  const copy = reader.copy(`select n from ${t}`);
  await reader.barrier();
  assert.equal(sockets, 2);
  const add = (first, count) =>
    grid.upsert(
      t,
      range(count, (i) => ({ id: (first + i) % 5000, n: first + i })),
    );
  const last = UNREAD_EVENTS + 10_000;
  await add(1, last - 5000);
  await until(() => sockets === 1);
  await add(last - 4999, 5000);
  await until(() => copy.get({ id: last % 5000 })?.n === BigInt(last));

  const seen = new Set();
  for await (const { op, row } of stream) {
    assert(op !== "reset" && op !== "stale" && !seen.has(row?.n));
    if (row !== undefined && seen.add(row.n).size > last) break;
  }
  await until(() => sockets === 1);
});

test("leaving a loop cancels its query, and an error is thrown", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key); insert into ${t} values (2), (1)`);
  const between = await relay();
  const reader = open(between.url);
  for await (const { op } of reader.subscribe(`select * from ${t}`)) if (op === "live") break;
  await until(() => between.sent("cancel").length === 1);

  const seen = [];
  for await (const event of reader.subscribe(`select * from ${t} order by id`, [], {
    once: true,
  })) {
    seen.push(event.id ?? event.op);
  }
  assert.deepEqual(seen, ["started", "1", "2", "live"]);

  const doomed = reader.subscribe(`select * from ${t}`);
  await assert.rejects(async () => {
    for await (const { op } of doomed) if (op === "live") await grid.sql(`drop table ${t}`);
  }, /was dropped/);
  assert.equal((await doomed.next()).done, true);
});

test("a thousand queries share a socket and resume together", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key)`);
  const between = await relay();
  const reader = open(between.url);
  reader.setMaxRate(50);
  const heard = range(1000, (id) => {
    const ops = [];
    const note = (events) => ops.push(...events.map(({ op }) => op));
    reader.listen(`select * from ${t} where id = $1`, [id], note);
    return ops;
  });
  await reader.barrier();
  assert.equal(between.sockets.size, 1);
  between.refusing = true;
  between.cut();
  await grid.add(
    t,
    range(1000, (id) => ({ id })),
  );
  between.refusing = false;
  await reader.barrier();
  assert.deepEqual(new Set(heard.map(String)), new Set(["started,live,stale,add,live"]));
  assert.deepEqual(
    between.sent("pace").map(({ max_rate }) => max_rate),
    [50, 50],
  );
});

test("a resume token covers the events that were read, in whole frames", async (grid) => {
  await grid.sql(`create table ${t} (g int64, id int64, primary key (g, id)) partition by (g)`);
  const query = `select id from ${t}`;
  const missed = async (resumeToken) => {
    const seen = [];
    for await (const { op, row } of grid.subscribe(query, [], { resumeToken })) {
      if (op === "live") return seen;
      if (op !== "started") seen.push(row?.id ?? op);
    }
  };
  const stream = grid.subscribe(query);
  const atFirst = stream.resumeToken;
  await grid.barrier();
  for (const values of ["(0, 1), (0, 2)", "(0, 3)"]) {
    await grid.sql(`insert into ${t} values ${values}`);
    await grid.barrier();
  }
  while ((await stream.next()).value.op !== "add");
  assert.equal(stream.atFrameEnd, false);
  assert.deepEqual((await missed(stream.resumeToken)).sort(), [1n, 2n, 3n, "reset"]);
  await stream.next();
  assert.equal(stream.atFrameEnd, true);
  stream.cancel();
  assert.deepEqual(await missed(stream.resumeToken), [3n]);
  assert.deepEqual((await missed(atFirst)).sort(), [1n, 2n, 3n, "reset"]);

  const unread = grid.subscribe(query, [], { resumeToken: stream.resumeToken });
  const inSnapshot = grid.subscribe(query);
  await grid.barrier();
  assert.equal(unread.resumeToken, stream.resumeToken);
  while ((await inSnapshot.next()).value.op !== "add");
  assert.deepEqual((await missed(inSnapshot.resumeToken)).sort(), [1n, 2n, 3n, "reset"]);

  const quiet = grid.subscribe(`${query} where id < 0`);
  while ((await quiet.next()).value.op !== "live");
  const before = quiet.resumeToken;
  await grid.add(t, [{ g: 0, id: 4 }]);
  await until(() => quiet.resumeToken !== before);
});

test("a resume token is refused where it would not resume", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key)`);
  const query = `select id from ${t}`;
  const stream = grid.subscribe(query);
  while ((await stream.next()).value.op !== "live");
  const options = { resumeToken: stream.resumeToken };
  const refusal = { code: "INVALID_ARGUMENT", message: /resumeToken/ };

  const heard = [];
  grid.listen(query, [], (events) => heard.push(...events), options);
  await grid.barrier();
  assert.deepEqual(heard, [
    { op: "error", code: "INVALID_ARGUMENT", reason: "only subscribe takes a resumeToken" },
  ]);
  assert.throws(() => grid.copy(query, [], options), refusal);
  assert.throws(() => grid.store(query, [], options), refusal);
  await assert.rejects(grid.query(query, [], options), refusal);
  await assert.rejects(grid.subscribe(query, [], { ...options, once: true }).next(), refusal);
});
