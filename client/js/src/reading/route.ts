import { errorOf, type Notice, type WireRowEvent } from "../connection/protocol.js";
import { LivegridError } from "../errors.js";
import type { Input } from "../values/value.js";
import type { Event } from "./events.js";
import { type Standing, standingAfter } from "./progress.js";
import { Shape } from "./shape.js";

/** Where a subscription's events go. None of its methods is called inside `subscribe`. */
export interface Sink {
  /** A frame's events. It runs no user's code, since other copies do not have the frame yet. */
  take(events: Event[]): void;
  /** Every copy has the frame. */
  announce?(): void;
  /** A barrier is about to be sent, and must come after any modification that is held back. */
  flush?(): void;
  /** Nothing more comes, for whatever reason. */
  end?(): void;
}

export interface Modification {
  readonly query: string;
  readonly parameters: readonly Input[];
  /** The two, as members of a command. */
  readonly statement: string;
  resolve(): void;
  reject(error: LivegridError): void;
}

/** One subscription, across connections: what to ask of the next, and what its sink has been told. */
export class Route {
  readonly id: number;
  readonly sink: Sink;
  readonly once: boolean;
  readonly #everyChange: boolean;
  /** As the server last accepted it, with the binding that it gave. */
  statement = "";
  binding: string | undefined;
  standing: Standing = "nowhere";
  readonly unanswered: Modification[] = [];
  /** For the sink, at the end of the frame. */
  events: Event[] = [];
  /** Whether it has had its last event, and whether the sink has been told so. */
  finished = false;
  ended = false;
  hasRows = false;
  error: LivegridError | undefined;

  #shape: Shape | undefined;
  #holdsCopy = false; // Even an empty one, so a new snapshot needs a reset.
  #stale = false;

  constructor(id: number, sink: Sink, once: boolean, everyChange: boolean) {
    this.id = id;
    this.sink = sink;
    this.once = once;
    this.#everyChange = everyChange;
  }

  /** Its sink holds the rows of an earlier subscription. */
  inherit(binding: string | undefined): void {
    this.binding = binding;
    this.standing = "waiting";
    this.#holdsCopy = true;
  }

  subscribeCommand(): string {
    const head = JSON.stringify({
      op: "subscribe",
      id: this.id,
      once: this.once,
      every_change: this.#everyChange,
      binding: this.standing === "waiting" ? this.binding : undefined,
    });
    return `${head.slice(0, -1)},${this.statement}}`;
  }

  modifyCommand({ statement }: Modification): string {
    return `{"op":"modify","id":${String(this.id)},${statement}}`;
  }

  takeRow(event: WireRowEvent): void {
    if (this.#shape === undefined) throw new Error("rows came before their query started");
    this.hasRows = true;
    this.events.push(this.#shape.decode(event));
  }

  /** `whyReset` is the reason to give if the query starts over. */
  takeNotice(notice: Notice, whyReset: string): void {
    this.standing = standingAfter(this.standing, notice.op);
    switch (notice.op) {
      case "started":
        this.binding = notice.binding;
        this.#start(new Shape(notice), whyReset);
        break;
      case "live":
        this.#stale = false;
        this.#holdsCopy = true;
        this.finished = this.once;
        this.events.push(
          notice.rows === undefined ? { op: "live" } : { op: "live", rows: notice.rows },
        );
        break;
      case "total":
        this.events.push({ op: "total", rows: notice.rows });
        break;
      case "stale":
        this.markStale(notice.reason);
        break;
      case "reset":
        this.#stale = this.#holdsCopy = this.hasRows = false;
        this.events.push({ op: "reset", reason: notice.reason });
        break;
      case "modified":
        this.binding = notice.binding;
        this.#acceptModification();
        break;
      case "refused":
        this.unanswered.shift()?.reject(errorOf(notice));
        break;
      case "error":
        this.fail(errorOf(notice));
        break;
      case "cancelled":
        break;
    }
  }

  markStale(reason: string): void {
    if (!this.#stale) this.events.push({ op: "stale", reason });
    this.#stale = true;
  }

  fail(error: LivegridError): void {
    this.finished = true;
    this.error = error;
    this.events.push({ op: "error", code: error.code, reason: error.message });
  }

  #start(shape: Shape, whyReset: string): void {
    const sameShape = this.#shape?.equals(shape) ?? false;
    if (this.standing !== "resumed") {
      if (this.#holdsCopy || this.hasRows) this.events.push({ op: "reset", reason: whyReset });
      this.#stale = this.hasRows = false;
    } else if (this.#shape !== undefined && !sameShape) {
      this.fail(new LivegridError("DATA_LOSS", "the query was resumed with other columns"));
      return;
    }
    this.#holdsCopy = true;
    if (sameShape) return;
    this.#shape = shape;
    this.events.push({ op: "started", layout: shape.layout });
  }

  #acceptModification(): void {
    const modification = this.unanswered.shift();
    if (modification === undefined) return;
    const { query, parameters, statement } = modification;
    this.statement = statement;
    this.events.push({ op: "modified", query, parameters });
    modification.resolve();
  }
}
