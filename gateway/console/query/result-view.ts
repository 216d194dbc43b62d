import { Chart } from "../chart/chart";
import { planChart } from "../chart/plan";
import type { ResultSource, ResultState, ResultWindow, Status } from "../data/result";
import { NO_ROWS, type Column, type Slice } from "../data/slice";
import { ResultGrid } from "../grid/grid";
import type { QueryLink } from "../route";
import { notice, setToned, statusBadge, type Tone } from "../ui/badge";
import { button, html, setAttributes, setText } from "../ui/dom";
import { clock, counted, sentence, whole } from "../ui/format";
import { icon } from "../ui/icons";
import { Inspector } from "./inspector";

// The first rows of a longer list say little, so its chart waits to be asked for.
const ROWS_CHARTED_UNASKED = 100;

const BADGES: Record<Status, readonly [string, Tone]> = {
  loading: ["Loading", "plain"],
  live: ["Live", "good"],
  stale: ["Stale", "warn"],
  ended: ["Ended", "bad"],
  once: ["Not live", "plain"],
  stopped: ["Stopped", "warn"],
};

type ChartChoice = Pick<QueryLink, "chart" | "y">;

export interface ResultListener {
  onState(state: ResultState): void;
  onSort(column: Column, index: number): void;
  onChart(choice: ChartChoice): void;
}

/** A result's state, grid and chart. The last two each have a window of their own on it. */
export class ResultView {
  readonly #badge = statusBadge("State of the result");
  readonly #size = html("span", { class: "result-size" });
  readonly #range = html("span", { class: "caption" });
  readonly #toggle = button(
    { class: "quiet" },
    () => {
      this.#toggleChart();
    },
    icon("chart"),
    "Chart",
  );
  readonly #notice = notice();
  readonly #noRows = html("p", { class: "no-rows" });
  readonly #panes = html("div", { class: "result-panes" });
  readonly element = html(
    "section",
    { class: "card result", "aria-label": "Result", hidden: true },
    html("div", { class: "result-bar" }, this.#badge, this.#size, this.#range, this.#toggle),
    this.#notice,
    this.#panes,
  );
  readonly #grid: ResultGrid;
  readonly #chart: Chart;
  readonly #listener: ResultListener;
  #result: ResultSource | undefined;
  #gridWindow: ResultWindow | undefined;
  #chartWindow: ResultWindow | undefined;
  #state: ResultState = { status: "loading", slice: NO_ROWS };
  #choice: ChartChoice = {};
  #wantsChart: boolean | undefined;
  #behindSince = 0;

  constructor(listener: ResultListener) {
    const inspector = new Inspector();
    this.#listener = listener;
    this.#grid = new ResultGrid({
      onRange: (first, end) => {
        this.#gridWindow?.want(first, end);
        const isAll = end - first >= this.#state.slice.total;
        setText(this.#range, isAll ? "" : `${whole(first + 1)} to ${whole(end)} in view`);
      },
      onSort: (column, index) => {
        listener.onSort(column, index);
      },
      onInspect: (chosen) => {
        inspector.show(chosen);
      },
    });
    this.#chart = new Chart({
      onRange: (first, end) => this.#chartWindow?.want(first, end),
      onWish: ({ kind, value }) => {
        this.#choose({ chart: kind, y: value });
      },
    });
    const rows = [this.#grid.element, this.#noRows, inspector.element];
    this.#panes.append(html("div", { class: "result-rows" }, ...rows), this.#chart.element);
  }

  get isRunning(): boolean {
    return this.#result !== undefined && ["loading", "live", "stale"].includes(this.#state.status);
  }

  open(result: ResultSource, choice: ChartChoice): void {
    this.close();
    this.element.hidden = false;
    this.#result = result;
    this.#choice = choice;
    this.#wantsChart = choice.chart === undefined ? undefined : choice.chart !== "off";
    this.#chart.reset({ kind: choice.chart, value: choice.y });
    this.#gridWindow = result((state) => {
      this.#show(state);
    });
    this.#show({ status: "loading", slice: NO_ROWS });
  }

  /** Ends the query, and keeps what it last showed. */
  stop(): void {
    if (!this.isRunning) return;
    this.#closeWindows();
    this.#show({ status: "stopped", slice: this.#state.slice });
  }

  close(): void {
    this.#closeWindows();
    this.#grid.clear();
    this.#chart.clear();
    this.element.hidden = true;
  }

  #closeWindows(): void {
    this.#gridWindow?.close();
    this.#chartWindow?.close();
    this.#chart.pause();
    this.#result = this.#gridWindow = this.#chartWindow = undefined;
  }

  #show(state: ResultState): void {
    const { status, slice } = state;
    const isBehind = status === "stale" || status === "stopped" || status === "ended";
    this.#behindSince = isBehind ? this.#behindSince || Date.now() : 0;
    this.#state = state;
    const hasAnswer = slice !== NO_ROWS;
    const [word, tone] = BADGES[status];
    setToned(this.#badge, word, tone);
    setText(this.#size, hasAnswer ? counted(slice.total, "row") : "");
    setToned(this.#notice, this.#explain(state), status === "ended" ? "bad" : "warn");
    const isWaiting = status === "live" && slice.total === 0;
    setText(this.#noRows, isWaiting ? "No row matches yet. Any that does will appear here." : "");
    this.#panes.classList.toggle("stale", isBehind);
    this.#grid.show(slice);
    this.#showChart(slice);
    this.#listener.onState(state);
  }

  #explain({ status, reason, slice }: ResultState): string {
    const cause = reason === undefined ? "" : sentence(reason);
    if (this.#behindSince === 0 || slice === NO_ROWS) return cause;
    const since = clock(this.#behindSince);
    if (status === "stale") return `These rows may be out of date since ${since}. ${cause}`;
    return `These rows are as they were at ${since}. ${cause}`;
  }

  #showChart(slice: Slice): void {
    const plan = planChart(slice, {});
    if (slice.total > 0) {
      const isMeasure = plan !== undefined && slice.columns[plan.value]?.isKey === false;
      const isShort = slice.total <= ROWS_CHARTED_UNASKED;
      this.#wantsChart ??= isMeasure && (isShort || plan.kind === "timeline");
    }
    const isShown = plan !== undefined && this.#wantsChart === true;
    this.#chart.element.hidden = !isShown;
    setAttributes(this.#toggle, { disabled: !plan, "aria-pressed": String(isShown) });
    if (isShown) {
      this.#chartWindow ??= this.#result?.((state) => {
        this.#chart.show(state);
      });
    } else if (this.#chartWindow) {
      this.#chartWindow.close();
      this.#chartWindow = undefined;
      this.#chart.clear();
    }
  }

  #toggleChart(): void {
    const { slice } = this.#state;
    const { y } = this.#choice;
    this.#wantsChart = this.#chart.element.hidden;
    const chart = this.#wantsChart ? planChart(slice, { value: y })?.kind : "off";
    this.#chart.reset({ kind: chart, value: y });
    this.#choose({ chart, y });
    this.#showChart(slice);
  }

  #choose(choice: ChartChoice): void {
    this.#choice = choice;
    this.#listener.onChart(choice);
  }
}
