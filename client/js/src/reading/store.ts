import { copyOf, type Input, type Row } from "../values/value.js";
import { type Asked, CopyState, type Snapshot } from "./copy_state.js";
import { Listeners } from "./listeners.js";
import { LiveCopy } from "./live_copy.js";
import type { Session } from "./session.js";

/**
 * A query's result for `useSyncExternalStore(store.subscribe, store.getSnapshot)`. Making one has no
 * effect, so it may be done while rendering: the query runs only while the store has listeners.
 */
export class Store<R = Row> {
  readonly #session: Session;
  readonly #result: CopyState;
  readonly #initial: Snapshot;
  readonly #listeners = new Listeners();
  #wanted: Asked;
  #copy: LiveCopy | undefined;
  #stopping: ReturnType<typeof setTimeout> | undefined;

  /** @internal */
  constructor(session: Session, query: string, parameters: readonly Input[]) {
    this.#session = session;
    this.#wanted = { query, parameters: copyOf(parameters) };
    this.#result = new CopyState(query, this.#wanted.parameters);
    this.#initial = this.#result.snapshot();
  }

  /** Calls `listener` after each frame that changes the snapshot. Returns what stops that. */
  readonly subscribe = (listener: () => void): (() => void) => {
    const remove = this.#listeners.add(listener);
    clearTimeout(this.#stopping);
    this.#copy ??= this.#start();
    return () => {
      remove();
      if (!this.#listeners.isEmpty) return;
      clearTimeout(this.#stopping);
      // StrictMode subscribes again at once, which should cost no second snapshot.
      this.#stopping = setTimeout(() => {
        this.#copy?.cancel();
        this.#copy = undefined;
        if (this.#result.error === undefined) this.#result.rest();
      });
    };
  };

  /** The same object until something changes. */
  readonly getSnapshot = (): Snapshot<R> => this.#result.snapshot() as Snapshot<R>;

  /** What a server renders, and hydration starts from: no rows, and `loading`. */
  readonly getServerSnapshot = (): Snapshot<R> => this.#initial as Snapshot<R>;

  /**
   * Changes the query's `WHERE`, `HAVING`, `LIMIT` or `OFFSET`, and resolves when it is live. With
   * no listeners, or once they have gone, it only sets what the store runs next.
   */
  async modify(query: string, parameters: readonly Input[] = []): Promise<void> {
    const copy = this.#copy;
    const wanted = { query, parameters: copyOf(parameters) };
    this.#wanted = wanted;
    try {
      await copy?.modify(query, parameters);
    } catch (thrown) {
      if (copy !== this.#copy) return;
      if (this.#wanted === wanted) this.#wanted = this.#result.accepted;
      throw thrown;
    }
  }

  #start(): LiveCopy {
    const { query, parameters } = this.#wanted;
    const copy = new LiveCopy(this.#session, query, parameters, this.#result);
    copy.onChange(() => {
      this.#listeners.call();
    });
    return copy;
  }
}
