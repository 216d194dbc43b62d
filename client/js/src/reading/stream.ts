import { LivegridError } from "../errors.js";
import type { Input, Row } from "../values/value.js";
import type { Event } from "./events.js";
import { netEvents } from "./merge.js";
import { INCOMPLETE, type ResumePoint, toToken } from "./resume_point.js";
import type { Feed, ListenOptions, Session, Subscription } from "./session.js";

export interface SubscribeOptions extends ListenOptions {
  /** An earlier stream's `resumeToken`. This one gets what that has missed, or else a `reset`. */
  resumeToken?: string | undefined;
}

// Past this many unread events, changes are merged or, with `everyChange`, no longer fetched.
const UNREAD_EVENTS = 65_536;

type Step<R> = IteratorResult<Event<R>, undefined>;

/** A query's events, for one reader. The query runs from the start, whether it is read or not. */
export class EventStream<R = Row> implements Subscription, AsyncIterableIterator<Event<R>> {
  readonly #feed: Feed;
  readonly #pausable: Session | undefined;
  readonly #frameEnds = new Map<Event, ResumePoint>(); // Among the unread events.
  #point: ResumePoint | undefined; // Of those that have been read, unless they end within a frame.
  #events: Event[] = [];
  #read = 0;
  #limit = UNREAD_EVENTS;
  #inSnapshot = true;
  #sinceSnapshot = 0;
  #ended = false;
  readonly #waiting: (() => void)[] = [];

  /**
   * With `everyChange` or a `resumeToken`, the session must be this stream's alone.
   * @internal
   */
  constructor(
    session: Session,
    query: string,
    parameters: readonly Input[],
    options: SubscribeOptions,
  ) {
    this.#pausable = options.everyChange ? session : undefined;
    this.#feed = session.subscribe(query, parameters, options, {
      take: (events) => {
        this.#take(events);
      },
      end: () => {
        this.#mark();
        this.#ended = true;
        this.#wake();
      },
    });
    this.#point = this.#feed.point() ?? INCOMPLETE;
  }

  /**
   * Continues after the events that have been read, and is always safe to store with them. While
   * those end within a frame or a snapshot, it leads to a `reset`.
   */
  get resumeToken(): string {
    this.#mark();
    return toToken(this.#point ?? INCOMPLETE);
  }

  /** Whether the events that have been read are whole frames. */
  get atFrameEnd(): boolean {
    this.#mark();
    return this.#point !== undefined;
  }

  modify(query: string, parameters: readonly Input[] = []): Promise<void> {
    return this.#feed.modify(query, parameters);
  }

  /** Ends the loop, and drops the events that have not been read. */
  cancel(): void {
    this.#feed.cancel();
    this.#events = [];
    this.#read = 0;
    this.#frameEnds.clear();
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<Step<R>> {
    while (this.#read === this.#events.length) {
      if (this.#ended) return { done: true, value: undefined };
      this.#pausable?.setPaused(false);
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
    const event = this.#events[this.#read++]!;
    if (2 * this.#read >= this.#events.length) this.#dropRead();
    if (event.op === "error") throw new LivegridError(event.code, event.reason);
    this.#point = this.#frameEnds.get(event);
    if (this.#point !== undefined) this.#frameEnds.delete(event);
    return { done: false, value: event as Event<R> };
  }

  return(): Promise<Step<R>> {
    this.cancel();
    return Promise.resolve({ done: true, value: undefined });
  }

  #take(events: readonly Event[]): void {
    for (const event of events) {
      this.#events.push(event);
      if (event.op === "reset" || event.op === "modified") this.#inSnapshot = true;
      else if (event.op === "live") this.#inSnapshot = false;
      this.#sinceSnapshot = this.#inSnapshot ? 0 : this.#sinceSnapshot + 1;
    }
    const unread = this.#events.length - this.#read;
    if (this.#pausable !== undefined) {
      // A snapshot does not count: after a pause it might be sent again, and again be too much.
      if (Math.min(unread, this.#sinceSnapshot) > UNREAD_EVENTS) this.#pausable.setPaused(true);
    } else if (unread > this.#limit) {
      this.#dropRead();
      this.#events = netEvents(this.#events);
      this.#frameEnds.clear();
      this.#limit = Math.max(UNREAD_EVENTS, 2 * this.#events.length);
    }
    this.#mark();
    this.#wake();
  }

  #mark(): void {
    const point = this.#ended ? undefined : this.#feed.point();
    if (point === undefined) return;
    if (this.#read === this.#events.length) this.#point = point;
    else this.#frameEnds.set(this.#events.at(-1)!, point);
  }

  #dropRead(): void {
    this.#events = this.#events.slice(this.#read);
    this.#read = 0;
    if (this.#events.length === 0) this.#limit = UNREAD_EVENTS;
  }

  #wake(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}
