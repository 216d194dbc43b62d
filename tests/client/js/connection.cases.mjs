import assert from "node:assert/strict";

import { connect } from "./library.mjs";
import { open, range, relay, settings, t, test, token, until } from "./support.mjs";

test("a silent gateway is left for the next, with nothing missed", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key)`);
  const [between, next] = [await relay(), await relay()];
  // From this process, so that a stall of the machine is not taken for silence.
  let beating = [between, next];
  setInterval(() => {
    for (const { sockets } of beating) sockets.forEach((socket) => socket.send('{"op":"beat"}'));
  }, 50).unref();
  const states = [];
  const reader = open([settings.dead, between.url, `http://${next.url}/`], {
    silenceMs: 1500,
    onConnection: (state) => states.push(state),
  });
  const events = [];
  reader.listen(`select * from ${t}`, [], (frame) => events.push(...frame));
  await reader.barrier();
  beating = [next];
  between.edit = () => [];
  await grid.add(t, [{ id: 1 }]);
  await reader.barrier();
  assert.match(states[0].error.message, /cannot be reached/);
  assert.equal(states.at(-1).url, `http://${next.url}/`);
  assert.match(events.find(({ op }) => op === "stale").reason, /silent for 1.5 s/);
  assert.match(events.map(({ op }) => op).join(), /^started,live,stale,add,live/);
});

test("a long result comes in parts, each of which breaks the silence", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key, s string)`);
  const rows = range(3, (id) => ({ id: BigInt(id), s: 'é"\u{1f600}\\'.repeat(100_000) }));
  await grid.add(t, rows);
  const between = await relay();
  let longest = 0;
  between.edit = (message) => {
    longest = Math.max(longest, Buffer.byteLength(JSON.stringify(message)));
    return [message];
  };
  const reader = open(between.url);
  const query = `select * from ${t} order by id`;
  for (const result of await Promise.all([reader.sql(query), reader.query(query)])) {
    assert.deepEqual(result.rows, rows);
  }
  assert(longest < 200_000, `a message had ${longest} bytes`);
});

test("giving up tells what may have been applied from what was not", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key)`);
  const nowhere = open(settings.dead, { patienceMs: 20 });
  const unavailable = {
    code: "UNAVAILABLE",
    message: /no answer for 0.02 s: .* cannot be reached/,
  };
  await assert.rejects(nowhere.sql(`delete from ${t}`), unavailable);
  await assert.rejects(nowhere.add(t, [{ id: 1 }]), unavailable);
  await assert.rejects(nowhere.query(`select * from ${t}`), unavailable);

  const between = await relay();
  const client = open(between.url, { patienceMs: 20 });
  for (const [call, code] of [
    [() => client.add(t, [{ id: 1 }]), "UNKNOWN"],
    [() => client.sql(`select * from ${t}; insert into ${t} values (2)`), "UNKNOWN"],
    [() => client.sql(`select * from ${t};`), "UNAVAILABLE"],
  ]) {
    between.refusing = false;
    between.edit = (message) => {
      between.refusing ||= message.op !== "beat";
      if (between.refusing) between.cut();
      return [];
    };
    await assert.rejects(call(), { code });
  }
  between.refusing = false;
  between.edit = (message) => [message];
  assert.equal((await client.add(t, [{ id: 3 }])).rowsWritten, 1);
  await client.barrier();
  assert.equal((await client.sql(`delete from ${t}`)).rowsWritten, 3);
});

test("closing ends everything that waits", async () => {
  const grid = open(settings.dead);
  const streams = [{}, { everyChange: true }].map((options) => grid.subscribe("q", [], options));
  const calls = () => [
    grid.sql("delete from t"),
    grid.query("q"),
    grid.add("t", [{ id: 1 }]),
    grid.barrier(),
    grid.copy("q").live(),
    streams[0].modify("q"),
  ];
  const before = calls();
  grid.close();
  for (const { reason } of await Promise.allSettled([...before, ...calls()])) {
    assert.equal(reason.code, "CANCELLED");
  }
  for (const stream of streams) assert.equal((await stream.next()).done, true);

  for (const url of ["ftp://127.0.0.1", "/v1/ws", "no such host"]) {
    assert.throws(() => connect(url), /is not an address/);
  }
  assert.throws(() => connect([]), /no URL/);
  assert.throws(() => grid.setMaxRate(NaN), /a rate must be/);
});

test("a token is renewed before it expires, also after a failure", async () => {
  const between = await relay(settings.guarded);
  const given = [];
  let calls = 0;
  // It claims to expire soon, for the client. The server is shown a lasting one in its place.
  const soon = token("ann", "trader", 1);
  const { WebSocket: Plain } = await import("ws");
  class WebSocket extends Plain {
    send(text) {
      super.send(text.replace(soon, token("ann", "trader")));
    }
  }
  const source = async () => {
    if (++calls === 2) throw new Error("the issuer is down");
    given.push(calls === 1 ? soon : token("ann", "trader"));
    return given.at(-1);
  };
  const grid = open(between.url, { token: source, WebSocket });
  const copy = await grid.copy("select id from orders").live();
  const before = copy.snapshot();
  await until(() => between.sent("token").length === 2);
  await grid.barrier();
  assert.equal(between.commands[0].op, "token");
  assert.equal(between.sent("token")[1].token, given[1]);
  assert.equal(copy.snapshot(), before);
  assert.deepEqual(before.rows, [{ id: 1n }, { id: 2n }]);
});

test("a refused token is an error unless the source has a better one", async () => {
  const refused = { code: "UNAUTHENTICATED" };
  const tokens = [token("ann", "trader", -10), token("ann", "trader"), token("ann", "trader")];
  const between = await relay(settings.guarded);
  const grid = open(between.url, { token: () => tokens.shift() });
  await assert.rejects(open(settings.guarded).sql("select * from quotes"), refused);
  await assert.rejects(open(settings.guarded, { token: () => "x" }).add("quotes", [{}]), refused);
  between.edit = (message) => (message.op === "beat" ? [] : [message]);
  await assert.rejects(grid.copy("select id from orders").live(), refused);

  const copy = await grid.copy("select id from orders").live();
  for (const socket of between.sockets) {
    socket.send(JSON.stringify({ op: "error", ...refused, reason: "the token has expired" }));
  }
  await until(() => tokens.length === 0);
  await grid.barrier();
  assert.deepEqual([copy.state, copy.size, between.sent("resume").length], ["live", 2, 1]);
});
