// Draws aircraft in an SVG that can be dragged and zoomed. Its units are degrees of latitude.
import { BORDER, CITIES } from "./places.js";

/** @import { Entry } from "livegrid" */
/** @typedef {readonly [south: number, north: number, west: number, east: number]} Box */
/** @typedef {{ callsign: string, latitude: number, longitude: number, altitude: number, track: number }} Aircraft */

const CENTRE = { latitude: 46.81, longitude: 8.22 };
const SQUEEZE = Math.cos((CENTRE.latitude * Math.PI) / 180); // Of a degree of longitude.
const TRAIL_POINTS = 18;

export class FlightMap {
  #svg;
  #onMove;
  /** @type {Map<string, Marker>} */
  #markers = new Map();
  #centre = project(CENTRE.latitude, CENTRE.longitude);
  #pixel; // Its size, in the map's units.

  constructor(/** @type {HTMLElement} */ svg, /** @type {(box: Box) => void} */ onMove) {
    this.#svg = svg;
    this.#onMove = onMove;
    this.#pixel = Math.max(3.4 / svg.clientWidth, 2.2 / svg.clientHeight);
    const border = BORDER.map(([latitude, longitude]) => project(latitude, longitude));
    add(svg, "polygon", { class: "land", points: border.join(" ") });
    for (const [name, [latitude, longitude]] of Object.entries(CITIES)) {
      const city = add(svg, "g", { class: "city" });
      place(city, latitude, longitude);
      add(city, "circle", { r: "2.5" });
      add(city, "text", { x: "7", y: "4" }).textContent = name;
    }

    new ResizeObserver(() => this.#move(0, 0)).observe(svg);
    svg.addEventListener("pointerdown", (event) => svg.setPointerCapture(event.pointerId));
    svg.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (buttons) this.#move(-movementX, -movementY);
    });
    svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      const before = this.#pixel;
      this.#pixel = Math.min(Math.max(before * 1.002 ** event.deltaY, 1e-4), 1e-2);
      // What is under the pointer stays there.
      const shift = before / this.#pixel - 1;
      const { x, y, width, height } = svg.getBoundingClientRect();
      this.#move((event.x - x - width / 2) * shift, (event.y - y - height / 2) * shift);
    });
  }

  /** @returns {Box} What is in view, rounded outwards to a hundredth of a degree. */
  get box() {
    const [x, y, width, height] = this.#viewBox();
    const down = (/** @type {number} */ degrees) => Math.floor(degrees * 100) / 100;
    return [down(-y - height), -down(y), down(x / SQUEEZE), -down((-x - width) / SQUEEZE)];
  }

  show(/** @type {readonly Entry<Aircraft>[]} */ aircraft) {
    const gone = this.#markers;
    this.#markers = new Map();
    for (const { id, row } of aircraft) {
      const marker = gone.get(id) ?? new Marker(this.#svg);
      marker.show(row);
      this.#markers.set(id, marker);
      gone.delete(id);
    }
    for (const marker of gone.values()) marker.element.remove();
  }

  /** By so many pixels. */
  #move(/** @type {number} */ right, /** @type {number} */ down) {
    const [x, y] = this.#centre;
    this.#centre = [x + right * this.#pixel, y + down * this.#pixel];
    this.#svg.setAttribute("viewBox", this.#viewBox().join(" "));
    this.#svg.style.setProperty("--pixel", String(this.#pixel));
    this.#onMove(this.box);
  }

  #viewBox() {
    const [x, y] = this.#centre;
    const [width, height] = [
      this.#svg.clientWidth * this.#pixel,
      this.#svg.clientHeight * this.#pixel,
    ];
    return [x - width / 2, y - height / 2, width, height];
  }
}

/** An aircraft with its callsign, and a trail of where this page has seen it. */
class Marker {
  /** @type {string[]} */
  #points = [];

  constructor(/** @type {Element} */ svg) {
    this.element = add(svg, "g", { class: "aircraft" });
    this.trail = add(this.element, "polyline", {});
    this.body = add(this.element, "g", {});
    this.plane = add(this.body, "use", { href: "#plane" });
    this.label = add(this.body, "text", { x: "14", y: "4" });
  }

  show(/** @type {Aircraft} */ { callsign, latitude, longitude, altitude, track }) {
    const point = project(latitude, longitude).join();
    if (point !== this.#points.at(-1)) this.#points = [...this.#points.slice(-TRAIL_POINTS), point];
    // The aircraft is still gliding to the last.
    this.trail.setAttribute("points", this.#points.slice(0, -1).join(" "));
    place(this.body, latitude, longitude);
    this.plane.style.rotate = `${track}deg`;
    this.label.textContent = callsign;
    this.element.style.setProperty("--feet", String(altitude));
  }
}

function project(/** @type {number} */ latitude, /** @type {number} */ longitude) {
  return [longitude * SQUEEZE, -latitude];
}

/** @type {(element: SVGElement, latitude: number, longitude: number) => void} */
function place(element, latitude, longitude) {
  const [x, y] = project(latitude, longitude);
  element.style.translate = `${x}px ${y}px`;
}

/** @type {(parent: Element, tag: string, attributes: Record<string, string>) => SVGElement} */
function add(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}
