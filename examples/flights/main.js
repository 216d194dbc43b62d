// Three live queries on the box in view, which are modified as the view moves.
import { connect } from "livegrid";

import { FlightMap } from "./map.js";

/** @import { Snapshot, Timestamp } from "livegrid" */
/** @import { Aircraft, Box } from "./map.js" */

const IN_VIEW = "from aircraft where latitude between $1 and $2 and longitude between $3 and $4";
const RETRY_MS = 1000;

// The gateway is the server that the library came from.
const grid = connect(new URL(".", import.meta.resolve("livegrid")).href);
grid.setMaxRate(10);

/** @type {Set<(box: Box) => void>} */
const followers = new Set();
const map = new FlightMap(element("#map"), (box) => {
  const [south, north, west, east] = box.map((degrees) => degrees.toFixed(2));
  element("#box").textContent = `${south}° to ${north}° N, ${west}° to ${east}° E`;
  for (const move of followers) move(box);
});

follow(
  `select callsign, latitude, longitude, altitude, track ${IN_VIEW}`,
  (/** @type {Snapshot<Aircraft>} */ { entries, state, reason }) => {
    map.show(entries);
    const isCurrent = state === "live" || state === "loading";
    document.body.classList.toggle("live", isCurrent);
    element("#state").textContent = isCurrent ? "Live" : `Waiting: ${reason}`;
  },
);

/** @typedef {{ aircraft: bigint, altitude: number | null, latest: Timestamp | null }} Summary */
follow(
  `select count(*) as aircraft, avg(altitude) as altitude, max(timestamp) as latest ${IN_VIEW}`,
  (/** @type {Snapshot<Summary>} */ { rows: [summary] }) => {
    element("#count").textContent = whole(summary?.aircraft);
    element("#altitude").textContent = whole(summary?.altitude);
    element("#clock").textContent = summary?.latest?.toString().slice(11, 19) ?? "–";
  },
);

/** @typedef {{ callsign: string, altitude: number, groundspeed: number }} Ranked */
follow(
  `select callsign, altitude, groundspeed ${IN_VIEW} order by groundspeed desc limit 10`,
  (/** @type {Snapshot<Ranked>} */ { rows }) => {
    const lines = rows.map(({ callsign, altitude, groundspeed }) => {
      const line = document.createElement("tr");
      for (const text of [callsign, whole(altitude), whole(groundspeed)]) {
        line.insertCell().textContent = text;
      }
      return line;
    });
    element("#fastest").replaceChildren(...lines);
  },
);

/**
 * Shows each result of a query on the box in view. A query ends if its table is missing or is
 * dropped, as each replay does, and is then made again.
 * @template Row
 * @param {string} query
 * @param {(result: Snapshot<Row>) => void} show
 */
function follow(query, show) {
  const copy = grid.copy(query, map.box);
  const move = (/** @type {Box} */ box) => void copy.modify(query, box).catch(console.warn);
  followers.add(move);
  copy.onChange(() => {
    show(/** @type {Snapshot<Row>} */ (copy.snapshot()));
    if (copy.state !== "ended") return;
    followers.delete(move);
    setTimeout(() => follow(query, show), RETRY_MS);
  });
}

function element(/** @type {string} */ selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

function whole(/** @type {number | bigint | null | undefined} */ number) {
  return number?.toLocaleString("en", { maximumFractionDigits: 0 }) ?? "–";
}
