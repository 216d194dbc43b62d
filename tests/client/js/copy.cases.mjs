import assert from "node:assert/strict";

import { Decimal, Timestamp } from "./library.mjs";
import { dice, open, range, relay, t, test, until } from "./support.mjs";

test("copies keep the order of the server through random changes", async (grid) => {
  await grid.sql(`create table ${t} (k string, n int64, s string, m decimal(38,20), at timestamp,
    d double, b bytes, f bool, primary key (k, n))`);
  const choices = {
    s: ["", "Z", "a", "\uffff", "\u{1f600}", "null"],
    m: ["-10", "-9", "0.1", "0.10000000000000000001", "10"].map((text) => Decimal.parse(text)),
    at: [-1n, 0n, 1n, 1000n, 10n ** 18n, 10n ** 18n + 1n].map((nanos) => new Timestamp(nanos)),
    d: [-1e300, -0.5, 5e-324, 2, 10],
    b: [[], [0], [0, 0], [127], [255]].map((bytes) => Uint8Array.from(bytes)),
    f: [false, true],
  };
  const orders = ["s", "m desc", "at nulls first", "d desc nulls first, f", "b, s desc", "n desc"];
  const queries = [
    ...orders.map((order) => `select * from ${t} order by ${order}`),
    `select * from ${t} order by m, at desc limit 20 offset 5`,
    `select s, count(*) as c from ${t} group by s order by c desc`,
  ];
  const copies = queries.map((query) => grid.copy(query));
  const roll = dice(7);
  const pick = (values) => values[roll(values.length)];
  for (const count of [400, 1, 2, 5, 30, 1, 60, 300, 3, 10, 10, 1]) {
    const earlier = copies.map((copy) => [copy.rows, [...copy.rows]]);
    await grid.write(
      range(count, () => {
        const key = { k: pick(choices.s), n: 2n ** 62n + BigInt(roll(40)) };
        if (roll(4) === 0) return { table: t, remove: key };
        const cells = Object.entries(choices).map(([name, values]) => [
          name,
          roll(2) ? pick([null, ...values]) : undefined,
        ]);
        return { table: t, upsert: { ...key, ...Object.fromEntries(cells) } };
      }),
    );
    await grid.barrier();
    for (const [i, query] of queries.entries()) {
      const { rows, entries } = copies[i].snapshot();
      assert.deepEqual(rows, (await grid.query(query)).rows, query);
      assert(entries.every(({ key, row }, at) => row === rows[at] && row === copies[i].get(key)));
      assert.deepEqual(...earlier[i]);
    }
  }
});

test("a listener sees whole transactions in every copy", async (grid) => {
  await grid.sql(`create table ${t} (g int64, id int64, v int64, primary key (g, id))
    partition by (g); insert into ${t} values (0, 0, 0), (0, 1, 0)`);
  const between = await relay();
  between.edit = (message) =>
    message.op !== "frame"
      ? [message]
      : [
          ...message.events.map((event) => ({ op: "frame", events: [event] })),
          { ...message, events: [] },
        ];
  const reader = open(between.url);
  const copies = range(2, (id) => reader.copy(`select v from ${t} where id = ${id}`));
  await reader.barrier();
  const sums = [];
  for (const copy of copies) {
    copy.onChange(() => sums.push(copies.reduce((sum, { rows }) => sum + rows[0].v, 0n)));
  }
  for (let v = 1; v <= 20; v++) {
    await grid.transact(range(2, (id) => ({ table: t, update: { g: 0, id, v: id ? v : -v } })));
  }
  await reader.barrier();
  assert.deepEqual(new Set(sums), new Set([0n]));
  assert.equal(copies[1].rows[0].v, 20n);
});

test("a window shows only whole results, and keeps its rows through a reset", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key, v int64)`);
  await grid.add(
    t,
    range(100, (id) => ({ id, v: -id })),
  );
  const between = await relay();
  const reader = open(between.url);
  const query = `select id from ${t} order by v desc limit 10 offset $1`;
  const copy = await reader.copy(query, [0]).live();
  const seen = [];
  copy.onChange(() => seen.push(copy.snapshot()));
  await Promise.all([5, 50, 52].map((offset) => copy.modify(query, [offset])));
  const before = copy.snapshot();
  assert.deepEqual([before.parameters, before.total], [[52], 100]);
  assert.deepEqual(before.columns, [{ name: "id", type: "INT64" }]);

  between.cut();
  await until(() => seen.some(({ state }) => state === "stale"));
  await copy.live();
  assert(copy.rows.every((row, i) => row === before.rows[i]));
  assert.throws(() => copy.rows.reverse(), TypeError);
  for (const { rows, parameters } of seen) {
    assert.deepEqual(
      rows.map(({ id }) => Number(id)),
      range(10, (i) => parameters[0] + i),
    );
  }
  assert.deepEqual((await grid.query(query, [99])).rows, [{ id: 99n }]);
});

test("a callback that throws or cancels harms no other", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key)`);
  const query = `select * from ${t}`;
  const uncaught = [];
  const note = (error) => uncaught.push(error.message);
  const heard = [];
  const onAdd = (act) => (events) => events.some(({ op }) => op === "add") && act();
  const pair = range(2, (i) =>
    grid.listen(
      query,
      [],
      onAdd(() => {
        heard.push(i);
        pair[1 - i].cancel();
        throw new Error("mine");
      }),
    ),
  );
  const copy = await grid.copy(query).live();
  await grid.barrier();
  process.on("uncaughtException", note);
  await grid.add(t, [{ id: 1 }]);
  await grid.barrier();
  await until(() => uncaught.length > 0);
  process.off("uncaughtException", note);
  assert.deepEqual([heard.length, uncaught, copy.size], [1, ["mine"], 1]);
});

test("an event that does not fit the copy is an error", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key); insert into ${t} values (7)`);
  const between = await relay();
  between.edit = (message) => [
    { ...message, events: message.events?.flatMap((e) => (e.op === "add" ? [e, e] : [e])) },
  ];
  const copy = open(between.url).copy(`select * from ${t}`);
  await assert.rejects(copy.live(), { code: "DATA_LOSS", message: /already holds: "7"/ });
  await until(() => between.sent("cancel").length === 1);
});

test("of modifications in a rush only the first and the last are sent", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key); insert into ${t} values (7), (8), (9)`);
  const between = await relay();
  const reader = open(between.url);
  const query = `select id from ${t} where id = $1`;
  const copy = await reader.copy(query, [0]).live();
  const sent = () => between.sent("modify").flatMap(({ parameters }) => parameters);
  await Promise.all(range(7, (i) => copy.modify(query, [i + 1])));
  assert.deepEqual([sent(), copy.rows], [[1, 7], [{ id: 7n }]]);

  const calls = [2, 3, 8].map((id) => copy.modify(query, [id]));
  await reader.barrier();
  assert.deepEqual(copy.rows, [{ id: 8n }]);
  await Promise.all(calls);

  const outcomes = await Promise.allSettled([9, 7, "x"].map((id) => copy.modify(query, [id])));
  assert.deepEqual(
    outcomes.map(({ reason }) => reason?.code),
    [undefined, "INVALID_ARGUMENT", "INVALID_ARGUMENT"],
  );
  assert.deepEqual([copy.state, copy.rows], ["live", [{ id: 9n }]]);

  const doomed = Promise.allSettled([7, 8].map((id) => copy.modify(query, [id])));
  copy.cancel();
  for (const { reason } of await doomed) assert.equal(reason.code, "CANCELLED");
  assert.deepEqual([copy.state, copy.error, copy.rows], ["ended", undefined, [{ id: 9n }]]);
});
