// Where copies stand, by the rules of common/api/resume_token.h.
import type { Notice, Position } from "../connection/protocol.js";

/**
 * How a copy relates to the frames of the current connection.
 * - `nowhere`: it is incomplete, since a snapshot or a modification is under way.
 * - `waiting`: it has asked to resume, and has no answer yet.
 * - `rebuilt`: it became complete on this connection.
 */
export type Standing = "nowhere" | "waiting" | "resumed" | "rebuilt";

export function standingAfter(standing: Standing, notice: Notice["op"]): Standing {
  switch (notice) {
    case "started":
      return standing === "waiting" ? "resumed" : "nowhere";
    case "live":
      return standing === "resumed" ? standing : "rebuilt";
    case "reset":
    case "modified":
      return "nowhere";
    default:
      return standing;
  }
}

/** How far one connection has come. */
export class Progress {
  readonly #resumedFrom: Position | undefined;
  #reached: Position | undefined;
  // Of the two, in each partition: a gateway that is behind does not take a resumed copy back.
  #furthest: Position | undefined;

  constructor(resumedFrom?: Position) {
    this.#resumedFrom = this.#furthest = resumedFrom;
  }

  endFrame(position: Position): void {
    if (position.sequences.length === 0) return;
    this.#reached = position;
    this.#furthest = further(position, this.#furthest);
  }

  positionOf(standing: Standing): Position | undefined {
    if (standing === "nowhere") return undefined;
    if (standing === "waiting") return this.#resumedFrom;
    return standing === "resumed" ? this.#furthest : this.#reached;
  }

  /**
   * Copies stand at different positions only for a moment after a reconnection. A connection
   * resumes from one, so this picks that of the copies which have come furthest through a resume.
   */
  resumable<Copy extends { standing: Standing }>(
    copies: readonly Copy[],
  ): { position: Position | undefined; copies: Set<Copy> } {
    let chosen: Position | undefined;
    const there = new Set<Copy>();
    for (const standing of ["resumed", "waiting", "rebuilt"] as const) {
      const position = this.positionOf(standing);
      if (position === undefined || (chosen !== undefined && !same(chosen, position))) continue;
      for (const copy of copies) {
        if (copy.standing !== standing) continue;
        there.add(copy);
        chosen = position;
      }
    }
    return { position: chosen, copies: there };
  }
}

function comparable(a: Position, b: Position): boolean {
  return a.history === b.history && a.sequences.length === b.sequences.length;
}

function same(a: Position, b: Position): boolean {
  return comparable(a, b) && a.sequences.every((sequence, i) => sequence === b.sequences[i]);
}

function further(latest: Position, other: Position | undefined): Position {
  if (other === undefined || !comparable(latest, other)) return latest;
  const sequences = latest.sequences.map((sequence, i) => {
    const earlier = other.sequences[i]!;
    return earlier !== sequence && BigInt(earlier) > BigInt(sequence) ? earlier : sequence;
  });
  return { history: latest.history, sequences };
}
