import { LivegridError } from "../errors.js";
import { copyOf, type Input, type Row } from "../values/value.js";
import { type Asked, CopyState, type Snapshot, type State } from "./copy_state.js";
import { Listeners } from "./listeners.js";
import { idOfKey } from "./row_id.js";
import type { Session, Subscription } from "./session.js";

/** The latest of the modifications that wait for an earlier one, and who awaits any of them. */
interface Held {
  asked: Asked;
  readonly callers: ((outcome: Promise<void>) => void)[];
}

/** A query's result. It moves a whole frame at a time, together with the grid's other copies. */
export class LiveCopy<R = Row> implements Subscription {
  readonly #result: CopyState;
  readonly #subscription: Subscription;
  readonly #listeners = new Listeners();
  readonly #waiting: (() => void)[] = [];
  #changed = false;
  #modifying = 0;
  #held: Held | undefined;

  /** @internal */
  constructor(session: Session, query: string, given: readonly Input[], result?: CopyState) {
    const parameters = copyOf(given);
    this.#result = result ?? new CopyState(query, parameters);
    this.#result.restart(query, parameters);
    this.#subscription = session.subscribe(
      query,
      parameters,
      {},
      {
        take: (events) => {
          this.#changed = this.#result.apply(events) || this.#changed;
        },
        announce: () => {
          this.#announce();
          if (this.state === "ended") this.cancel();
        },
        flush: () => {
          this.#sendHeld();
        },
        end: () => {
          if (this.state !== "ended") {
            this.#result.end("the query was cancelled");
            this.#changed = true;
          }
          this.#announce();
        },
      },
    );
  }

  get state(): State {
    return this.#result.state;
  }

  /** What ended the query, unless it was cancelled. */
  get error(): LivegridError | undefined {
    return this.#result.error;
  }

  get size(): number {
    return this.#result.rows.size;
  }

  /** Of a window: how many rows match in all. */
  get total(): number | undefined {
    return this.#result.total;
  }

  /** In the query's order. Rows are sorted only when this or `snapshot` is used. */
  get rows(): readonly R[] {
    return this.snapshot().rows;
  }

  /** The same object until something changes. */
  snapshot(): Snapshot<R> {
    return this.#result.snapshot() as Snapshot<R>;
  }

  /** The row with this key, such as `{ id: 7 }`. */
  get(key: Readonly<Record<string, Input>>): R | undefined {
    return this.#result.rows.get(idOfKey(this.#result.layout.key, key))?.row as R | undefined;
  }

  /** Calls `listener` after each frame that changes the snapshot. Returns what stops that. */
  onChange(listener: () => void): () => void {
    return this.#listeners.add(listener);
  }

  /** Resolves when the copy is live, and fails if the query ends first. */
  live(): Promise<this> {
    return new Promise((resolve, reject) => {
      const check = (): void => {
        if (this.state === "live") resolve(this);
        else if (this.state !== "ended") this.#waiting.push(check);
        else reject(this.error ?? new LivegridError("CANCELLED", "the query was cancelled"));
      };
      check();
    });
  }

  /**
   * Changes the query's `WHERE`, `HAVING`, `LIMIT` or `OFFSET`, and resolves when it is live. Of the
   * calls made while one is under way only the last is sent, and they all have its outcome.
   */
  modify(query: string, parameters: readonly Input[] = []): Promise<void> {
    const asked = { query, parameters: copyOf(parameters) };
    if (this.#modifying === 0) return this.#send(asked);
    const held = (this.#held ??= { asked, callers: [] });
    held.asked = asked;
    return new Promise((resolve) => held.callers.push(resolve));
  }

  /** The rows stay as they are. */
  cancel(): void {
    this.#subscription.cancel();
  }

  async #send({ query, parameters }: Asked): Promise<void> {
    this.#modifying++;
    try {
      await this.#subscription.modify(query, parameters);
      await this.live();
    } finally {
      if (--this.#modifying === 0) this.#sendHeld();
    }
  }

  #sendHeld(): void {
    if (this.#held === undefined) return;
    const { asked, callers } = this.#held;
    this.#held = undefined;
    const outcome = this.#send(asked);
    for (const resolve of callers) resolve(outcome);
  }

  #announce(): void {
    for (const check of this.#waiting.splice(0)) check();
    if (!this.#changed) return;
    this.#changed = false;
    this.#listeners.call();
  }
}
