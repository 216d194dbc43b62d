import { NO_ROWS, sameColumns, type Cell, type Column, type Slice } from "../data/slice";
import { html, setAttributes } from "../ui/dom";
import { clamp } from "../ui/format";
import { onNextFrame } from "../ui/frame";
import { KeyedList } from "../ui/keyed-list";
import { Header } from "./header";
import { RowView, type Slot } from "./row-view";
import { ROW_HEIGHT, ScrollPosition } from "./scroll-position";

const HEADER_RANK = -1;
const ACTIVE_ID = "active-cell";

/** `cell` is undefined for a header, and for a row that has not arrived. */
export interface Chosen {
  readonly column: Column;
  readonly cell: Cell | undefined;
}

export interface GridListener {
  /** The rows in view are those from `first` up to, but without, `end`. */
  onRange(first: number, end: number): void;
  onSort(column: Column, index: number): void;
  /** The chosen cell and what it now holds; undefined if none is chosen. */
  onInspect(chosen: Chosen | undefined): void;
}

/** Shows a result of any length with elements for only the rows in view. */
export class ResultGrid {
  readonly #header = new Header();
  readonly #body = html("div", { role: "rowgroup", class: "grid-body" });
  readonly #view = html("div", { class: "grid-view" }, this.#header.element, this.#body);
  readonly #track = html("div", { class: "grid-track" }, this.#view);
  readonly element = html(
    "div",
    { role: "grid", class: "grid", tabindex: 0, "aria-label": "Result", "aria-readonly": "true" },
    this.#track,
  );
  readonly #redraw = onNextFrame(() => {
    this.#draw();
  });
  readonly #position = new ScrollPosition(this.element, this.#track, this.#redraw);
  readonly #rows = new KeyedList<Slot, RowView>(
    this.#body,
    ({ rank, row }) => (row ? `row ${row.key}` : `rank ${rank}`),
    () => new RowView(this.#slice.columns),
  );
  readonly #listener: GridListener;
  #slice = NO_ROWS;
  #active: { rank: number; column: number } | undefined;

  constructor(listener: GridListener) {
    this.#listener = listener;
    new ResizeObserver(this.#redraw).observe(this.element);
    this.element.addEventListener("keydown", this.#press);
    this.element.addEventListener("click", this.#click);
  }

  /** Forgets the result, so that the next is not taken for a change of it. */
  clear(): void {
    this.show(NO_ROWS);
    this.#active = undefined;
    this.#position.moveTo(0);
  }

  show(slice: Slice): void {
    if (!sameColumns(slice.columns, this.#slice.columns)) {
      this.#header.setColumns(slice.columns);
      this.#rows.show([]);
    }
    this.#slice = slice;
    this.#header.fit(slice, this.element);
    this.#redraw();
  }

  #draw(): void {
    if (this.element.clientHeight === 0) return;
    const { total, columns, rows, first: held } = this.#slice;
    this.#view.style.height = `${this.element.clientHeight}px`;
    this.#position.setTotal(total);
    const { top, visible } = this.#position;
    const first = Math.floor(top);
    const end = Math.min(total, Math.ceil(top + visible));
    this.#body.style.top = `${Math.round((first - top) * ROW_HEIGHT)}px`;
    const ranks = Array.from({ length: end - first }, (_, i) => first + i);
    this.#rows.show(ranks.map((rank) => ({ rank, row: rows[rank - held] })));
    setAttributes(this.element, {
      "aria-rowcount": total + 1,
      "aria-colcount": columns.length + 1,
    });
    this.#drawActive();
    this.#listener.onRange(first, end);
  }

  #drawActive(): void {
    const cell = this.#activeElement();
    const previous = this.element.querySelector(`#${ACTIVE_ID}`);
    if (previous !== cell) previous?.removeAttribute("id");
    if (cell) setAttributes(cell, { id: ACTIVE_ID });
    setAttributes(this.element, { "aria-activedescendant": cell && ACTIVE_ID });
    this.#listener.onInspect(this.#chosen());
  }

  #activeElement(): HTMLElement | undefined {
    if (!this.#active) return undefined;
    const { rank, column } = this.#active;
    const first = Math.floor(this.#position.top);
    return (rank === HEADER_RANK ? this.#header : this.#rows.entries[rank - first])?.cells[column];
  }

  #chosen(): Chosen | undefined {
    if (!this.#active) return undefined;
    const { columns, rows, first } = this.#slice;
    const column = columns[this.#active.column];
    const cell = rows[this.#active.rank - first]?.cells[this.#active.column];
    return column && { column, cell };
  }

  #activate(rank: number, column: number): void {
    this.#active = {
      rank: clamp(rank, HEADER_RANK, this.#slice.total - 1),
      column: clamp(column, 0, this.#slice.columns.length - 1),
    };
    // Choosing a cell opens the inspector, which takes room from the rows.
    this.#listener.onInspect(this.#chosen());
    this.#position.setTotal(this.#slice.total);
    this.#position.reveal(Math.max(0, this.#active.rank));
    this.#draw();
    this.#revealColumn(this.#active.column);
  }

  #revealColumn(index: number): void {
    const [first, cell] = [this.#header.cells[0], this.#header.cells[index]];
    if (!first || !cell) return;
    const { scrollLeft, clientWidth } = this.element;
    const least = cell.offsetLeft + cell.offsetWidth - clientWidth;
    // The ranks stay in view, and cover what is under them.
    const most = cell.offsetLeft - first.offsetLeft;
    this.element.scrollLeft = Math.min(Math.max(scrollLeft, least), most);
  }

  #sort(index: number): void {
    const column = this.#slice.columns[index];
    if (column) this.#listener.onSort(column, index);
  }

  readonly #click = ({ target }: MouseEvent): void => {
    const indexIn = (cells: readonly HTMLElement[]): number =>
      cells.findIndex((cell) => target instanceof Node && cell.contains(target));
    this.#sort(indexIn(this.#header.cells));
    for (const row of this.#rows.entries) {
      const column = indexIn(row.cells);
      if (column >= 0) this.#activate(Number(row.element.ariaRowIndex) - 2, column);
    }
  };

  readonly #press = (event: KeyboardEvent): void => {
    if (event.altKey) return;
    const page = Math.floor(this.#position.visible);
    const step = this.#active ? 1 : 0;
    const { rank, column } = this.#active ?? { rank: Math.ceil(this.#position.top), column: 0 };
    const whole = event.ctrlKey || event.metaKey;
    const moves: Partial<Record<string, readonly [number, number]>> = {
      ArrowUp: [whole ? 0 : rank - step, column],
      ArrowDown: [whole ? Infinity : rank + step, column],
      ArrowLeft: [rank, column - step],
      ArrowRight: [rank, column + step],
      PageUp: [Math.max(0, rank - page), column],
      PageDown: [rank + page, column],
      Home: whole ? [0, column] : [rank, 0],
      End: whole ? [Infinity, column] : [rank, Infinity],
    };
    const move = moves[event.key];
    if (move) {
      this.#activate(...move);
    } else if (event.key === "Enter" && rank === HEADER_RANK) {
      this.#sort(column);
    } else if (event.key === "Escape") {
      this.#active = undefined;
      this.#redraw();
    } else {
      return;
    }
    event.preventDefault();
  };
}
