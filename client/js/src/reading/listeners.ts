import { isolated } from "../errors.js";

/** Users' callbacks. One may throw, or add and remove others, while they are being called. */
export class Listeners {
  // Boxed, so that the same function can be added twice.
  readonly #added = new Set<{ listener: () => void }>();

  get isEmpty(): boolean {
    return this.#added.size === 0;
  }

  /** Returns what removes it. */
  add(listener: () => void): () => void {
    const entry = { listener };
    this.#added.add(entry);
    return () => {
      this.#added.delete(entry);
    };
  }

  call(): void {
    for (const entry of [...this.#added]) if (this.#added.has(entry)) isolated(entry.listener);
  }
}
