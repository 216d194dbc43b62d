import assert from "node:assert/strict";

import { JSDOM } from "jsdom";
import { createElement as h, memo, StrictMode, useMemo, useSyncExternalStore } from "react";

import { open, relay, t, test, until } from "./support.mjs";

test("a store serves React in StrictMode", async (grid) => {
  const { window } = new JSDOM();
  Object.assign(globalThis, { window, document: window.document });
  globalThis.navigator ??= window.navigator;
  const { createRoot } = await import("react-dom/client");
  const { renderToString } = await import("react-dom/server");
  const complaints = [];
  const { error } = console;
  console.error = (...words) => complaints.push(words);
  await grid.sql(`create table ${t} (id int64 primary key, name string);
    insert into ${t} values (1, 'a'), (2, 'b'), (3, 'c')`);
  const between = await relay();
  const reader = open(between.url);

  const rendered = new Set();
  const Item = memo(({ row }) => {
    rendered.add(row.name);
    return h("li", null, row.name);
  });
  function List() {
    const store = useMemo(() => reader.store(`select name from ${t} order by name`), []);
    const { subscribe, getSnapshot, getServerSnapshot } = store;
    const { state, entries } = useSyncExternalStore(subscribe, getSnapshot, getServerSnapshot);
    const items = entries.map(({ id, row }) => h(Item, { key: id, row }));
    return h("ul", null, `${state}:`, items);
  }
  assert.equal(renderToString(h(List)), "<ul>loading:</ul>");

  const page = window.document.createElement("div");
  const shows = (text) => until(() => page.textContent === text);
  const root = createRoot(page);
  root.render(h(StrictMode, null, h(List)));
  await shows("live:abc");
  assert.deepEqual([between.sent("subscribe").length, between.sent("cancel").length], [1, 0]);

  rendered.clear();
  await grid.update(t, [{ id: 1, name: "z" }]);
  await shows("live:bcz");
  between.refusing = true;
  between.cut();
  await shows("stale:bcz");
  await grid.remove(t, [{ id: 2 }]);
  between.refusing = false;
  await shows("live:cz");
  await grid.sql(`drop table ${t}`);
  await shows("ended:cz");
  assert.deepEqual([...rendered], ["z"]);
  root.unmount();
  console.error = error;
  assert.deepEqual(complaints, []);
});

test("a store runs its query only while it has listeners", async (grid) => {
  await grid.sql(`create table ${t} (id int64 primary key); insert into ${t} values (1), (2), (3)`);
  const between = await relay();
  const reader = open(between.url);
  const query = `select * from ${t} where id > $1`;
  const store = reader.store(query, [0]);
  const ids = () => store.getSnapshot().rows.map(({ id }) => id);
  const listen = async () => {
    const stop = store.subscribe(() => {});
    await until(() => store.getSnapshot().state === "live");
    return stop;
  };
  await store.modify(query, [1]);
  await reader.barrier();
  assert.equal(between.sent("subscribe").length, 0);

  const stop = await listen();
  assert.deepEqual(ids(), [2n, 3n]);
  await store.modify(query, [2]);
  await assert.rejects(store.modify(`select nothing from ${t}`), /nothing/);
  assert.equal(store.getSnapshot(), store.getSnapshot());
  stop();
  await until(() => between.sent("cancel").length === 1);
  await grid.add(t, [{ id: 4 }]);
  assert.deepEqual([store.getSnapshot().state, ids()], ["stale", [3n]]);

  await listen();
  assert.deepEqual(ids(), [3n, 4n]);
});
