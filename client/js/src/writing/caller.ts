import type { Link, Party } from "../connection/link.js";
import { errorOf, type Message, type WireResult } from "../connection/protocol.js";
import { Backoff, Patience } from "../connection/retry.js";
import { LivegridError } from "../errors.js";
import { plainColumn } from "../reading/shape.js";
import { rowDecoder } from "../values/decoding.js";
import { encodeStatement } from "../values/encoding.js";
import type { Column, Input, Row } from "../values/value.js";
import { Attempts, randomWriterId } from "./attempts.js";

export interface Result<R = Row> {
  /** Empty unless the statement returns rows. */
  readonly columns: readonly Column[];
  readonly rows: R[];
  readonly rowsWritten: number;
}

/** The server stopped a script at a statement that failed. */
export class ScriptError extends LivegridError {
  override name = "ScriptError";
  /** Of the statements before it, which stay applied. */
  readonly results: Result[];

  /** @internal */
  constructor(failure: LivegridError, results: Result[]) {
    super(failure.code, failure.message);
    this.results = results;
  }
}

interface Script {
  readonly id: number;
  readonly statement: string;
  /** Of attempts: at least one for each statement. */
  readonly numbers: number;
  readonly mayWrite: boolean;
  readonly attempts: Attempts;
  resolve(results: Result[]): void;
  reject(error: LivegridError): void;
}

/** Runs scripts one at a time, in order, and repeats each through an outage while patience lasts. */
export class Caller implements Party {
  readonly #link: Link;
  readonly #scripts: Script[] = []; // The first is running.
  readonly #backoff = new Backoff();
  readonly #patience: Patience;
  #writer = randomWriterId();
  #lastNumber = 0;
  #lastId = 0;

  constructor(link: Link) {
    this.#link = link;
    this.#patience = new Patience(link.settings.patienceMs, (error) => {
      this.failed(error, false);
    });
    link.join(this);
  }

  run(statements: string, parameters: readonly Input[]): Promise<Result[]> {
    return new Promise((resolve, reject) => {
      this.#link.checkUsable();
      const statement = encodeStatement("statements", statements, parameters);
      // Without parsing, these two can only err on the safe side.
      const parts = statements.split(";").filter((part) => part.trim() !== "");
      const mayWrite = !parts.every((part) =>
        /^\s*(?:select|subscribe|show|describe|explain)\b/i.test(part),
      );
      this.#lastId = (this.#lastId % 0xffff_ffff) + 1;
      this.#scripts.push({
        id: this.#lastId,
        statement,
        numbers: parts.length + 1,
        mayWrite,
        attempts: new Attempts(),
        resolve,
        reject,
      });
      if (this.#scripts.length === 1) this.#sendFirst();
    });
  }

  busy(): boolean {
    return this.#scripts.length > 0;
  }

  opened(): void {
    this.#sendFirst();
  }

  receive(message: Message): void {
    const script = this.#scripts[0];
    if (message.op !== "result" || script?.id !== message.id) return;
    if (message.error?.code === "UNAVAILABLE") {
      script.attempts.interrupted();
      this.#patience.failed(message.error.reason);
      this.#backoff.retry(() => {
        this.#sendFirst();
      });
      return;
    }
    const results = (message.results ?? []).map(decodeResult);
    if (message.error === undefined) {
      script.resolve(results);
    } else {
      const error = errorOf(message.error);
      const meant = script.mayWrite ? script.attempts.answered(error) : error;
      script.reject(new ScriptError(meant, results));
    }
    this.#scripts.shift();
    this.#lastNumber += script.numbers;
    this.#patience.reset();
    this.#backoff.reset();
    this.#sendFirst();
  }

  lost(cause: LivegridError): void {
    this.#backoff.cancel();
    if (this.busy()) this.#patience.failed(cause.message);
  }

  failed(cause: LivegridError, atDoor: boolean): void {
    this.#backoff.cancel();
    this.#patience.reset();
    // The abandoned script may still be running, and a writer has only one at a time.
    this.#writer = randomWriterId();
    this.#lastNumber = 0;
    for (const script of this.#scripts.splice(0)) {
      script.reject(script.mayWrite ? script.attempts.abandoned(cause, atDoor) : cause);
    }
  }

  #sendFirst(): void {
    const script = this.#scripts[0];
    if (script === undefined || !this.#link.open) {
      this.#link.demand();
      return;
    }
    const attempt = script.attempts.next(this.#writer, this.#lastNumber + 1, this.#lastNumber);
    this.#link.send(
      `{"op":"sql","id":${String(script.id)},"attempt":${attempt},${script.statement}}`,
    );
  }
}

function decodeResult({ columns, rows, rows_written }: WireResult): Result {
  return {
    columns: columns.map(plainColumn),
    rows: rows.map(rowDecoder(columns)),
    rowsWritten: rows_written,
  };
}
