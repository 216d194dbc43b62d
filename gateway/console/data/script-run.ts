import type { Statement } from "../sql/script";
import type { Grid } from "./client";
import { fixedResult, reasonOf, type ResultSource } from "./result";

export interface Outcome {
  readonly done: number;
  readonly rowsWritten: number;
  /** Of the last statement that gave rows. */
  readonly result?: ResultSource;
  readonly failure?: { readonly statement: Statement; readonly reason: string };
}

/** One statement a call, so that an error's place is in a known statement. */
export async function runStatements(
  grid: Grid,
  statements: readonly Statement[],
  stop: AbortSignal,
): Promise<Outcome> {
  let outcome: Outcome = { done: 0, rowsWritten: 0 };
  for (const statement of statements) {
    if (stop.aborted) break;
    try {
      const answer = await grid.sql(statement.text);
      outcome = {
        ...outcome,
        done: outcome.done + 1,
        rowsWritten: outcome.rowsWritten + answer.rowsWritten,
        ...(answer.columns.length > 0 && { result: fixedResult(answer) }),
      };
    } catch (thrown) {
      return { ...outcome, failure: { statement, reason: reasonOf(thrown) } };
    }
  }
  return outcome;
}
