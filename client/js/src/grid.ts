import { Credentials, type TokenSource } from "./connection/credentials.js";
import { type ConnectionState, Link, type LinkSettings } from "./connection/link.js";
import { type SocketClass, socketUrl } from "./connection/socket.js";
import { invalid, isolated } from "./errors.js";
import type { Event } from "./reading/events.js";
import { listen } from "./reading/listen.js";
import { LiveCopy } from "./reading/live_copy.js";
import { readOnce } from "./reading/once.js";
import { type ListenOptions, Session, type Subscription } from "./reading/session.js";
import { Store } from "./reading/store.js";
import { EventStream, type SubscribeOptions } from "./reading/stream.js";
import type { Input, Row } from "./values/value.js";
import { Caller, type Result } from "./writing/caller.js";
import type { InputRow, Operation, Transaction } from "./writing/operations.js";
import type { WriteResult } from "./writing/outcome.js";
import { type Source, write, type WriteOptions } from "./writing/write.js";
import { Writer } from "./writing/writer.js";

export interface GridOptions {
  /** A token, or a function that is asked for a fresh one before the last expires. */
  token?: TokenSource | undefined;
  /** How long statements and writes are retried through an outage. By default 60,000. */
  patienceMs?: number | undefined;
  /** How long a connection may be silent before it counts as lost. By default 6,000. */
  silenceMs?: number | undefined;
  /** Hears when the connection for queries opens, and each time it is lost or cannot be made. */
  onConnection?: ((state: ConnectionState) => void) | undefined;
  /** In place of the global `WebSocket`, or of the package `ws` where there is none. */
  WebSocket?: SocketClass | undefined;
}

/**
 * A client of the gateways at `urls`, such as `"https://grid.example.com"`, which are tried in turn.
 * Nothing is opened until it is used.
 */
export function connect(
  urls: string | readonly string[] = "http://127.0.0.1:7480",
  options: GridOptions = {},
): Grid {
  return new Grid(urls, options);
}

/** In its methods, `R` is the shape of the query's rows. It is taken on trust. */
export class Grid {
  readonly #settings: LinkSettings;
  readonly #link: Link;
  readonly #writeLink: Link;
  readonly #session: Session;
  readonly #ownSessions = new Map<Session, Link>();
  readonly #caller: Caller;
  readonly #writer: Writer;
  #maxRate = 0;

  /** @internal */
  constructor(urls: string | readonly string[], options: GridOptions) {
    const list = typeof urls === "string" ? [urls] : urls;
    if (list.length === 0) throw invalid("there is no URL to connect to");
    this.#settings = {
      gateways: list.map((url) => ({ url, socket: socketUrl(url) })),
      credentials: new Credentials(options.token),
      patienceMs: duration("patienceMs", options.patienceMs ?? 60_000),
      silenceMs: duration("silenceMs", options.silenceMs ?? 6_000),
      socketClass: options.WebSocket,
    };
    this.#link = new Link(this.#settings, (state) => {
      isolated(() => options.onConnection?.(state));
    });
    this.#session = new Session(this.#link);
    this.#caller = new Caller(this.#link);
    // The server closes a socket to have its batches sent again, which would reset every window.
    this.#writeLink = new Link(this.#settings);
    this.#writer = new Writer(this.#writeLink);
  }

  /** Runs statements, each exactly once, and gives the result of the last. Calls run in order. */
  async sql<R = Row>(statements: string, parameters: readonly Input[] = []): Promise<Result<R>> {
    const results = await this.script(statements, parameters);
    return (results.at(-1) ?? { columns: [], rows: [], rowsWritten: 0 }) as Result<R>;
  }

  /** As `sql`, with a result for each statement. A failure is a `ScriptError`. */
  script(statements: string, parameters: readonly Input[] = []): Promise<Result[]> {
    return this.#caller.run(statements, parameters);
  }

  /** Runs one `SELECT`, whose result may be of any size. */
  async query<R = Row>(query: string, parameters: readonly Input[] = []): Promise<Result<R>> {
    refuseOptions("query", arguments.length);
    return (await readOnce(this.#session, query, parameters)) as Result<R>;
  }

  /** A query's events, for `for await`. Leaving the loop cancels the query. */
  subscribe<R = Row>(
    query: string,
    parameters: readonly Input[] = [],
    options: SubscribeOptions = {},
  ): EventStream<R> {
    // A reader of every change is waited for by hanging up, and a session has only one position.
    const alone = options.everyChange || options.resumeToken !== undefined;
    const session = alone && !this.#link.closed ? this.#ownSession() : this.#session;
    return new EventStream(session, query, parameters, options);
  }

  /** Calls `onFrame` with a query's events, a whole frame at a time. */
  listen<R = Row>(
    query: string,
    parameters: readonly Input[],
    onFrame: (events: readonly Event<R>[]) => void,
    options: ListenOptions = {},
  ): Subscription {
    return listen(
      this.#session,
      query,
      parameters,
      onFrame as (events: readonly Event[]) => void,
      options,
    );
  }

  /** A query's result, kept current until it is cancelled. */
  copy<R = Row>(query: string, parameters: readonly Input[] = []): LiveCopy<R> {
    refuseOptions("copy", arguments.length);
    return new LiveCopy(this.#session, query, parameters);
  }

  /** A query's result for `useSyncExternalStore`. The query runs while the store has listeners. */
  store<R = Row>(query: string, parameters: readonly Input[] = []): Store<R> {
    refuseOptions("store", arguments.length);
    return new Store(this.#session, query, parameters);
  }

  /** Resolves once earlier queries are live and have everything that was committed before. */
  async barrier(): Promise<void> {
    const sessions = [this.#session, ...this.#ownSessions.keys()];
    await Promise.all(sessions.map((session) => session.barrier()));
  }

  /** Asks for at most this many frames a second, with changes merged between them; 0 for no limit. */
  setMaxRate(framesPerSecond: number): void {
    if (!(Number.isFinite(framesPerSecond) && framesPerSecond >= 0)) {
      throw invalid(`a rate must be a finite number, 0 or more, not ${String(framesPerSecond)}`);
    }
    this.#maxRate = framesPerSecond;
    for (const session of [this.#session, ...this.#ownSessions.keys()]) {
      session.setMaxRate(framesPerSecond);
    }
  }

  /**
   * Applies independent transactions in order, each exactly once, and resolves when they are durable.
   * If some are refused the rest are still applied, and the failure is a `RefusedError`.
   */
  write(transactions: Source<Transaction>, options: WriteOptions = {}): Promise<WriteResult> {
    return write(this.#writer, transactions, (transaction) => transaction, options);
  }

  /** Applies operations with one partition value, all or none. */
  transact(operations: readonly Operation[]): Promise<WriteResult> {
    return this.write([operations]);
  }

  /** Writes rows whose keys must be new. Each row is a transaction, as in `write`. */
  add(table: string, rows: Source<InputRow>, options: WriteOptions = {}): Promise<WriteResult> {
    return write(this.#writer, rows, (add) => ({ table, add }), options);
  }

  /** Sets the given columns of rows that must exist. */
  update(table: string, rows: Source<InputRow>, options: WriteOptions = {}): Promise<WriteResult> {
    return write(this.#writer, rows, (update) => ({ table, update }), options);
  }

  /** Adds or updates rows. */
  upsert(table: string, rows: Source<InputRow>, options: WriteOptions = {}): Promise<WriteResult> {
    return write(this.#writer, rows, (upsert) => ({ table, upsert }), options);
  }

  /** Removes the rows with these keys. A missing one is no error. */
  remove(table: string, keys: Source<InputRow>, options: WriteOptions = {}): Promise<WriteResult> {
    return write(this.#writer, keys, (remove) => ({ table, remove }), options);
  }

  /** Goes on under a later token of the same user, with no new snapshots. */
  setToken(token: TokenSource): void {
    this.#settings.credentials.replace(token);
  }

  /** Ends every query and closes the sockets. Calls that have no answer yet fail. */
  close(): void {
    for (const link of [this.#link, this.#writeLink, ...this.#ownSessions.values()]) link.close();
  }

  #ownSession(): Session {
    const link = new Link(this.#settings);
    const session = new Session(link, () => {
      this.#ownSessions.delete(session);
      link.close();
    });
    session.setMaxRate(this.#maxRate);
    this.#ownSessions.set(session, link);
    return session;
  }
}

/** Without types, nothing else would tell a caller that an option has no effect. */
function refuseOptions(method: string, argumentCount: number): void {
  if (argumentCount <= 2) return;
  throw invalid(`${method} takes no options, and only subscribe takes a resumeToken`);
}

function duration(name: string, ms: number): number {
  if (ms > 0 && ms < 2 ** 31) return ms;
  throw invalid(`${name} must be above 0 and below 2^31, not ${String(ms)}`);
}
