import type { Link, Party } from "../connection/link.js";
import type { Message, Position, WireEvent } from "../connection/protocol.js";
import { Patience } from "../connection/retry.js";
import { invalid, LivegridError, within } from "../errors.js";
import { encodeStatement } from "../values/encoding.js";
import type { Input } from "../values/value.js";
import { Progress } from "./progress.js";
import { fromToken, type ResumePoint } from "./resume_point.js";
import { Route, type Sink } from "./route.js";

export interface ListenOptions {
  /** When the reader is slow, wait for it instead of merging changes. */
  everyChange?: boolean | undefined;
  /** End after the first `live`. The rows come in the query's order. */
  once?: boolean | undefined;
}

export interface Subscription {
  /** Changes the query's `WHERE`, `HAVING`, `LIMIT` or `OFFSET`. If that fails, it goes on as it was. */
  modify(query: string, parameters?: readonly Input[]): Promise<void>;
  /** No more events come. Does nothing if the query has ended. */
  cancel(): void;
}

/** A subscription as its sink sees it. */
export interface Feed {
  readonly modify: Subscription["modify"];
  readonly cancel: Subscription["cancel"];
  /** Where the events so far leave their reader, up to the sink's `end`. Unknown after an error. */
  point(): ResumePoint | undefined;
}

interface Barrier {
  resolve(): void;
  reject(error: LivegridError): void;
}

/**
 * Any number of subscriptions that advance together, a whole frame at a time. When the connection is
 * lost each hears `stale` once, and the session tries for ever to resume. A `once` query fails
 * instead if it has delivered rows, or when patience runs out.
 */
export class Session implements Party {
  readonly #link: Link;
  readonly #onEmpty: (() => void) | undefined;
  readonly #routes = new Map<number, Route>();
  readonly #barriers = new Map<number, Barrier>();
  readonly #impatient = new Map<Route, Patience>();
  #lastId = 0;
  #maxRate = 0;
  #progress = new Progress();
  #pieces: WireEvent[][] = []; // Of a frame whose end has not arrived.
  #whyReset = "the resume token was taken while the result was incomplete";
  #paused = false;

  /** With `onEmpty`, it is for one subscription, and calls that when it has ended. */
  constructor(link: Link, onEmpty?: () => void) {
    this.#link = link;
    this.#onEmpty = onEmpty;
    link.join(this);
  }

  /** It has one position, so only a session for one subscription takes a `resumeToken`. */
  subscribe(
    query: string,
    parameters: readonly Input[],
    options: ListenOptions & { resumeToken?: string | undefined },
    sink: Sink,
  ): Feed {
    const { once = false, everyChange = false, resumeToken } = options;
    const route = new Route(this.#nextId(), sink, once, everyChange);
    try {
      this.#link.checkUsable();
      route.statement = encodeStatement("query", query, parameters);
      if (resumeToken !== undefined) {
        if (this.#onEmpty === undefined) throw invalid("only subscribe takes a resumeToken");
        if (once) throw invalid("a query with `once` cannot take a resumeToken");
        const { position, binding } = fromToken(resumeToken);
        this.#progress = new Progress(position);
        route.inherit(binding);
      }
      this.#routes.set(route.id, route);
      this.#link.send(route.subscribeCommand());
    } catch (thrown) {
      if (!(thrown instanceof LivegridError)) throw thrown;
      route.fail(thrown);
      queueMicrotask(() => {
        this.#deliver([route]);
      });
    }
    return {
      modify: (text, values = []) => this.#modify(route, text, values),
      cancel: () => {
        this.#end(route);
      },
      point: () =>
        route.error === undefined
          ? { position: this.#progress.positionOf(route.standing), binding: route.binding }
          : undefined,
    };
  }

  barrier(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#link.checkUsable();
      for (const { sink } of this.#routes.values()) sink.flush?.();
      const id = this.#nextId();
      this.#barriers.set(id, { resolve, reject });
      this.#send({ op: "barrier", id });
    });
  }

  setMaxRate(maxRate: number): void {
    this.#maxRate = maxRate;
    this.#send({ op: "pace", max_rate: maxRate });
  }

  /** A browser cannot stop reading a socket, so a pause is hanging up and resuming later. */
  setPaused(paused: boolean): void {
    if (paused === this.#paused) return;
    this.#paused = paused;
    this.#whyReset = "the reader fell behind";
    if (paused) this.#link.hangUp();
    else this.#link.demand();
  }

  busy(): boolean {
    return !this.#paused && this.#routes.size + this.#barriers.size > 0;
  }

  opened(): void {
    const routes = [...this.#routes.values()];
    const bound = routes.filter((route) => route.binding !== undefined && route.binding !== "");
    const { position, copies } = this.#progress.resumable(bound);
    this.#progress = new Progress(position);
    this.#pieces = [];
    if (this.#maxRate > 0) this.setMaxRate(this.#maxRate);
    for (const route of routes) route.standing = copies.has(route) ? "waiting" : "nowhere";
    for (const route of copies) this.#link.send(route.subscribeCommand());
    if (position !== undefined) this.#send({ op: "resume", position });
    for (const route of routes) {
      if (!copies.has(route)) this.#link.send(route.subscribeCommand());
      for (const change of route.unanswered) this.#link.send(route.modifyCommand(change));
    }
    for (const id of this.#barriers.keys()) this.#send({ op: "barrier", id });
  }

  receive(message: Message): void {
    if (message.op !== "frame") return;
    this.#pieces.push(message.events);
    if (message.position !== undefined) this.#applyFrame(this.#pieces.splice(0), message.position);
  }

  lost(cause: LivegridError): void {
    this.#whyReset = `the connection was replaced: ${cause.message}`;
    this.#pieces = [];
    const routes = [...this.#routes.values()];
    for (const route of routes) {
      if (route.once && route.hasRows) {
        route.fail(within("the result is incomplete", cause));
        continue;
      }
      route.markStale(cause.message);
      if (route.once) this.#patienceOf(route).failed(cause.message);
    }
    this.#deliver(routes);
  }

  failed(cause: LivegridError): void {
    this.#pieces = [];
    for (const barrier of this.#barriers.values()) barrier.reject(cause);
    this.#barriers.clear();
    const routes = [...this.#routes.values()];
    if (this.#link.closed) {
      for (const route of routes) this.#end(route);
    } else {
      for (const route of routes) {
        route.events = []; // Of a frame that could not be read to its end.
        route.fail(cause);
      }
      this.#deliver(routes);
    }
  }

  #modify(route: Route, query: string, values: readonly Input[]): Promise<void> {
    return new Promise((resolve, reject) => {
      if (route.finished) throw endedError(route);
      const statement = encodeStatement("query", query, values);
      const change = { query, parameters: [...values], statement, resolve, reject };
      route.unanswered.push(change);
      this.#link.send(route.modifyCommand(change));
    });
  }

  #applyFrame(pieces: readonly WireEvent[][], position: Position): void {
    const touched: Route[] = [];
    for (const piece of pieces) {
      for (const event of piece) {
        if (event.op === "barrier") {
          this.#answerBarrier(event);
          continue;
        }
        const route = this.#routes.get(event.query);
        if (route === undefined || route.finished) continue;
        const wasQuiet = route.events.length === 0;
        if ("key" in event && event.op !== "started") {
          route.takeRow(event);
        } else {
          if (event.op === "started") this.#impatient.get(route)?.reset();
          route.takeNotice(event, this.#whyReset);
        }
        if (wasQuiet && route.events.length > 0) touched.push(route);
      }
    }
    this.#progress.endFrame(position);
    this.#deliver(touched);
  }

  // Whoever awaits it runs only after this frame has been delivered.
  #answerBarrier({ id, code, reason }: WireEvent & { op: "barrier" }): void {
    const barrier = this.#barriers.get(id);
    this.#barriers.delete(id);
    if (code === undefined) barrier?.resolve();
    else barrier?.reject(new LivegridError(code, reason ?? code));
  }

  // Users' code runs only in the second loop, and may subscribe, cancel or close.
  #deliver(routes: readonly Route[]): void {
    const concerned = routes.filter((route) => route.events.length > 0 && !route.ended);
    for (const route of concerned) {
      const { events } = route;
      route.events = [];
      route.sink.take(events);
    }
    for (const route of concerned) {
      if (!route.ended) route.sink.announce?.();
      if (route.finished) this.#end(route);
    }
  }

  #end(route: Route): void {
    if (route.ended) return;
    route.ended = route.finished = true;
    // Also after an error, which may be the client's own.
    if (this.#routes.delete(route.id) && this.#link.open) {
      this.#send({ op: "cancel", id: route.id });
    }
    this.#impatient.get(route)?.reset();
    this.#impatient.delete(route);
    for (const change of route.unanswered.splice(0)) change.reject(endedError(route));
    route.sink.end?.();
    if (this.#onEmpty === undefined) return;
    for (const barrier of this.#barriers.values()) barrier.resolve(); // Nothing is left to wait for.
    this.#barriers.clear();
    this.#onEmpty();
  }

  #patienceOf(route: Route): Patience {
    const patience =
      this.#impatient.get(route) ??
      new Patience(this.#link.settings.patienceMs, (error) => {
        route.fail(error);
        this.#deliver([route]);
      });
    this.#impatient.set(route, patience);
    return patience;
  }

  #nextId(): number {
    do this.#lastId = (this.#lastId % 0xffff_ffff) + 1;
    while (this.#routes.has(this.#lastId) || this.#barriers.has(this.#lastId));
    return this.#lastId;
  }

  #send(command: object): void {
    this.#link.send(JSON.stringify(command));
  }
}

function endedError(route: Route): LivegridError {
  return route.error ?? new LivegridError("CANCELLED", "the query has ended");
}
