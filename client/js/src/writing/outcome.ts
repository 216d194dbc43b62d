import { type Code, LivegridError } from "../errors.js";

/** A transaction that was not applied. */
export interface Refusal {
  /** Of the row or transaction in its source, from 0. */
  readonly index: number;
  /** The one at fault, counted from 0 in its transaction. */
  readonly operation: number;
  readonly code: Code;
  readonly reason: string;
}

export interface WriteResult {
  /** The rows that applied transactions wrote or removed, changed or not. */
  readonly rowsWritten: number;
  /** How many transactions were refused. */
  readonly refused: number;
}

/** Some transactions were refused, and all others applied. The code is that of the first. */
export class RefusedError extends LivegridError implements WriteResult {
  override name = "RefusedError";
  readonly rowsWritten: number;
  readonly refused: number;
  /** The first 10,000. */
  readonly refusals: readonly Refusal[];

  /** @internal */
  constructor(result: WriteResult, refusals: readonly Refusal[], of: number) {
    const { code, reason, index } = refusals[0]!;
    const count = `${String(result.refused)} of ${String(of)} refused`;
    super(code, of === 1 ? reason : `${count}, the first at index ${String(index)}: ${reason}`);
    this.rowsWritten = result.rowsWritten;
    this.refused = result.refused;
    this.refusals = refusals;
  }
}
