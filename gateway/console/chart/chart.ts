import type { ResultState } from "../data/result";
import { NO_ROWS, type Row } from "../data/slice";
import { notice, setToned } from "../ui/badge";
import { html, setChildren, setText } from "../ui/dom";
import { sentence, whole } from "../ui/format";
import { onNextFrame } from "../ui/frame";
import { Bars } from "./bars";
import { Lines } from "./lines";
import { labelOf, planChart, type ChartKind, type ChartPlan, type ChartWish } from "./plan";
import { MOST_SERIES, timeline, Trail } from "./series";

const TIMELINE_ROWS = 1000;
const SAMPLE_MS = 250;

export interface ChartListener {
  /** The chart needs the rows from `first` up to, but without, `end`. */
  onRange(first: number, end: number): void;
  onWish(wish: ChartWish): void;
}

function setOptions(select: HTMLSelectElement, options: [string, string][], chosen: string): void {
  const shown = [...select.options].map((option) => [option.value, option.text]);
  if (JSON.stringify(shown) !== JSON.stringify(options)) {
    setChildren(select, ...options.map(([value, text]) => html("option", { value }, text)));
  }
  if (select.value !== chosen) select.value = chosen;
}

/** Draws one numeric column of a result, in the way that suits it or that the user picks. */
export class Chart {
  readonly #redraw = onNextFrame(() => {
    this.#draw();
  });
  readonly #value = html("select", { "aria-label": "Charted column" });
  readonly #kind = html("select", { "aria-label": "Kind of chart" });
  readonly #caption = html("span", { class: "caption" });
  readonly #notice = notice();
  readonly #canvas = html("div", { class: "chart-canvas" });
  readonly element = html(
    "section",
    { class: "chart", "aria-label": "Chart", hidden: true },
    html("div", { class: "chart-controls" }, this.#value, this.#kind, this.#caption),
    this.#notice,
    this.#canvas,
  );
  readonly #bars = new Bars();
  readonly #lines = new Lines(this.#redraw);
  readonly #trail = new Trail();
  readonly #listener: ChartListener;
  #slice = NO_ROWS;
  #wish: ChartWish = {};
  #isCurrent = false;
  #sampler: number | undefined;

  constructor(listener: ChartListener) {
    this.#listener = listener;
    new ResizeObserver(this.#redraw).observe(this.#canvas);
    const choose = (): void => {
      this.reset({ kind: this.#kind.value, value: this.#value.value });
      listener.onWish(this.#wish);
    };
    this.#kind.addEventListener("change", choose);
    this.#value.addEventListener("change", choose);
  }

  reset(wish: ChartWish): void {
    this.#wish = wish;
    this.#trail.clear();
    this.#redraw();
  }

  /** While the rows are not live, a trail has a gap. */
  show({ slice, status, reason }: ResultState): void {
    this.#slice = slice;
    this.#isCurrent = status === "live" || status === "once";
    // The chart's subscription can end while that of the grid goes on.
    const hasEnded = status === "ended";
    setToned(this.#notice, hasEnded ? sentence(`the chart has ended: ${reason}`) : "", "bad");
    this.#canvas.classList.toggle("stale", hasEnded);
    this.#sampler ??= window.setInterval(this.#sample, SAMPLE_MS);
    this.#redraw();
  }

  /** Holds a trail still until the next `show`. */
  pause(): void {
    clearInterval(this.#sampler);
    this.#sampler = undefined;
  }

  clear(): void {
    this.pause();
    this.#slice = NO_ROWS;
    this.#trail.clear();
    setChildren(this.#canvas);
    setText(this.#caption, "");
    setText(this.#notice, "");
  }

  #draw(): void {
    const plan = planChart(this.#slice, this.#wish);
    if (!plan || this.#canvas.clientHeight === 0) return;
    const names: Record<ChartKind, string> = {
      bars: "as bars",
      timeline: `along ${this.#name(plan.time)}`,
      trail: "as it changes",
    };
    const values = plan.values.map((i): [string, string] => [this.#name(i), this.#name(i)]);
    const kinds = plan.kinds.map((kind): [string, string] => [kind, names[kind]]);
    setOptions(this.#value, values, this.#name(plan.value));
    setOptions(this.#kind, kinds, plan.kind);

    const { element } = plan.kind === "bars" ? this.#bars : this.#lines;
    if (this.#canvas.firstChild !== element) setChildren(this.#canvas, element);
    if (plan.kind === "bars") this.#drawBars(plan);
    else if (plan.kind === "timeline") this.#drawTimeline(plan);
    else this.#drawTrail();
  }

  #drawBars(plan: ChartPlan): void {
    const { capacity } = this.#bars;
    const bars = this.#rows(0, capacity).map((row, i) => ({
      key: row.key,
      label: labelOf(row, plan) || whole(i + 1),
      value: row.cells[plan.value] ?? null,
    }));
    this.#bars.draw(bars);
    this.#cover(0, capacity);
  }

  #drawTimeline(plan: ChartPlan): void {
    const { columns, total } = this.#slice;
    const newestFirst = columns[plan.time]?.sort === "descending";
    const first = newestFirst ? 0 : Math.max(0, total - TIMELINE_ROWS);
    const series = timeline(this.#rows(first, TIMELINE_ROWS), plan, this.#name(plan.value));
    this.#lines.draw(series.slice(0, MOST_SERIES), 0);
    const cut = `${whole(MOST_SERIES)} of ${whole(series.length)} lines`;
    this.#cover(first, TIMELINE_ROWS, ...(series.length > MOST_SERIES ? [cut] : []), "UTC");
  }

  #drawTrail(): void {
    this.#lines.draw(this.#trail.series, -60_000 * new Date().getTimezoneOffset());
    this.#cover(0, MOST_SERIES);
  }

  /** Asks for these rows, and says so if they are not all. */
  #cover(first: number, count: number, ...notes: string[]): void {
    const { total } = this.#slice;
    const part = `${first > 0 ? "last" : "first"} ${whole(count)} of ${whole(total)} rows`;
    setText(this.#caption, (count < total ? [part, ...notes] : notes).join(" · "));
    this.#listener.onRange(first, first + count);
  }

  readonly #sample = (): void => {
    const plan = planChart(this.#slice, this.#wish);
    if (plan?.kind !== "trail") return;
    const rows = this.#rows(0, MOST_SERIES);
    this.#trail.record(rows, plan, this.#name(plan.value), this.#isCurrent);
    this.#redraw();
  };

  /** Those of these rows that have arrived. */
  #rows(first: number, count: number): Row[] {
    const { rows, first: held } = this.#slice;
    return rows.slice(Math.max(0, first - held), Math.max(0, first + count - held));
  }

  #name(column: number): string {
    return this.#slice.columns[column]?.name ?? "";
  }
}
