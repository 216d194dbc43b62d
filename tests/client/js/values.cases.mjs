import assert from "node:assert/strict";

import { compareValues, Decimal, Timestamp, valueText } from "./library.mjs";
import { dice, range, t, test } from "./support.mjs";

test("decimals and timestamps are exact", () => {
  for (const text of ["0", "-0.05", "12.50", "9".repeat(38), `-0.${"0".repeat(37)}1`]) {
    assert.equal(String(Decimal.parse(text)), text);
  }
  assert.deepEqual(Decimal.parse("-.5"), new Decimal(-5n, 1));
  assert.equal(Decimal.parse("1.5").compare(Decimal.parse("1.500")), 0);
  assert.equal(Decimal.parse("0.10000000000000000001").compare(Decimal.parse("0.1")), 1);
  for (const text of ["", ".", "1e5", "0x10", " 1", "1,5"]) {
    assert.throws(() => Decimal.parse(text), /is not a decimal/);
  }
  assert.throws(() => new Decimal("1.5"), /Decimal.parse/);

  for (const [nanos, text] of [
    [-(2n ** 63n), "1677-09-21T00:12:43.145224192Z"],
    [-1n, "1969-12-31T23:59:59.999999999Z"],
    [0n, "1970-01-01T00:00:00Z"],
    [100_000_000n, "1970-01-01T00:00:00.100Z"],
    [10_000n, "1970-01-01T00:00:00.000010Z"],
    [2n ** 63n - 1n, "2262-04-11T23:47:16.854775807Z"],
  ]) {
    assert.equal(String(new Timestamp(nanos)), text);
    assert.equal(Timestamp.parse(text).nanos, nanos);
  }
  assert.equal(new Timestamp(-1n).toDate().getTime(), -1);
  assert.equal(Timestamp.parse("1970-01-01 01:30+01:30").nanos, 0n);
  for (const text of ["2023-02-29", "2024-13-01", "2024-01-01T24:00:00Z", "yesterday"]) {
    assert.throws(() => Timestamp.parse(text), /is not a time/);
  }
  assert.throws(() => Timestamp.parse("0070-01-01"), /overflow/);
  assert.equal(valueText(Uint8Array.of(0, 1, 255)), "AAH/");
});

test("strings are ordered by their UTF-8 bytes", () => {
  const roll = dice(1);
  const letters = ["\0", "Z", "a", "é", "\ud7ff", "\ue000", "\uffff", "\u{10000}", "\u{10ffff}"];
  const word = () => range(roll(4), () => letters[roll(letters.length)]).join("");
  for (let i = 0; i < 5000; i++) {
    const [a, b] = [word(), word()];
    assert.equal(Math.sign(compareValues(a, b)), Buffer.compare(Buffer.from(a), Buffer.from(b)));
  }
});

test("native values go in as parameters and as columns", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key, d double, m decimal(38,2), at timestamp,
    b bytes)`);
  const bytes = Uint8Array.from(range(100_000, (i) => i));
  await grid.sql(`insert into ${t} values ($1, $2, $3, $4, $5)`, [
    1,
    1e20,
    10n ** 30n,
    new Date(-1),
    bytes,
  ]);
  await grid.add(t, [{ id: 2 ** 60, d: 1e20, m: 10n ** 30n, at: new Date(-1), b: bytes }]);
  const same = { d: 1e20, m: new Decimal(10n ** 32n, 2), at: new Timestamp(-1_000_000n), b: bytes };
  assert.deepEqual((await grid.sql(`select * from ${t} order by id`)).rows, [
    { id: 1n, ...same },
    { id: 2n ** 60n, ...same },
  ]);
});

test("a bad parameter fails only its own call", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key)`);
  const query = `select * from ${t} where id = $1`;
  const copy = await grid.copy(query, [1]).live();
  const before = copy.snapshot();
  for (const [parameters, message] of [
    [[undefined], /parameter \$1: Undefined is not a type/],
    [[1, {}], /parameter \$2: Object is not a type/],
    [[NaN], /NaN is not a finite number/],
    [["\ud800"], /surrogate/],
    [[new Date(NaN)], /Date is invalid/],
    [[10n ** 38n], /limit of 38 digits/],
    [range(10_001, () => 1), /limit of 10000/],
    [["é".repeat(2 ** 21)], /limit of 4128768/],
    [7, /must be an array/],
  ]) {
    await assert.rejects(grid.sql(query, parameters), message);
    await assert.rejects(grid.copy(query, parameters).live(), message);
    await assert.rejects(grid.subscribe(query, parameters).next(), message);
    await assert.rejects(copy.modify(query, parameters), message);
  }
  await grid.barrier();
  assert.equal(copy.snapshot(), before);
});

test("names that objects inherit stay data", async (grid) => {
  await grid.sql(`create table ${t} (k int64 primary key, "__proto__" decimal(3,1),
    "constructor" int64, "toString" string)`);
  const row = (k, proto, constructor) =>
    Object.fromEntries([
      ["k", k],
      ["__proto__", proto],
      ["constructor", constructor],
      ["toString", null],
    ]);
  const copy = await grid.copy(`select * from ${t} order by "__proto__"`).live();
  const groups = await grid.copy(`select "__proto__", count(*) as n from ${t} group by 1`).live();
  await grid.add(t, [row(1n, "2.0", 5n), row(2n, "1.0", 6n)]);
  await grid.barrier();
  await grid.update(t, [{ k: 1, constructor: 7 }, JSON.parse('{"k": 2, "__proto__": "3.0"}')]);
  await grid.barrier();
  const expected = [row(1n, Decimal.parse("2.0"), 7n), row(2n, Decimal.parse("3.0"), 6n)];
  assert.deepEqual(copy.rows, expected);
  assert.deepEqual((await grid.sql(`select * from ${t} order by k`)).rows, expected);
  assert.equal(groups.get({ ["__proto__"]: 3 }).n, 1n);
  assert.throws(() => groups.get({}), /lacks the column "__proto__"/);
});
