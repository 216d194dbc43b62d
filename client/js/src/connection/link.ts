import { LivegridError } from "../errors.js";
import { Connection, type ConnectionSettings } from "./connection.js";
import type { Message } from "./protocol.js";
import { Backoff } from "./retry.js";

export interface LinkSettings extends ConnectionSettings {
  /** Each as the user gave it, and as the URL of its WebSocket. */
  readonly gateways: readonly { readonly url: string; readonly socket: string }[];
  readonly patienceMs: number;
}

/** `url` is one of those given to `connect`. */
export type ConnectionState =
  | { readonly connected: true; readonly url: string }
  | { readonly connected: false; readonly url: string; readonly error: LivegridError };

/** Something that works through a link. */
export interface Party {
  /** Whether it needs a connection. */
  busy(): boolean;
  /** There is a new connection, which knows nothing of earlier ones. */
  opened(): void;
  receive(message: Message): void;
  /** There is no connection for now. */
  lost(cause: LivegridError): void;
  /** Trying again will not help. With `atDoor`, this connection ran nothing that it did not answer. */
  failed(cause: LivegridError, atDoor: boolean): void;
}

/** Keeps a connection to one of the gateways, for as long as any of its parties needs it. */
export class Link {
  readonly settings: LinkSettings;
  readonly #report: ((state: ConnectionState) => void) | undefined;
  readonly #parties: Party[] = [];
  readonly #backoff = new Backoff();
  #connection: Connection | undefined;
  #turn = 0;
  #unreached = 0; // Gateways in a row that could not be reached.
  #closed = false;

  constructor(settings: LinkSettings, report?: (state: ConnectionState) => void) {
    this.settings = settings;
    this.#report = report;
  }

  get open(): boolean {
    return this.#connection?.open ?? false;
  }

  get closed(): boolean {
    return this.#closed;
  }

  join(party: Party): void {
    this.#parties.push(party);
  }

  checkUsable(): void {
    if (this.#closed) throw closedError();
  }

  /** Sends if the link is open. Otherwise it connects, and the party sends in `opened`. */
  send(text: string): void {
    if (this.open) this.#connection?.send(text);
    else this.demand();
  }

  demand(): void {
    if (this.#closed || this.#connection !== undefined || this.#backoff.waiting) return;
    if (!this.#parties.some((party) => party.busy())) return;
    const { gateways } = this.settings;
    const { url, socket } = gateways[this.#turn % gateways.length]!;
    const connection = new Connection(socket, this.settings, {
      opened: () => {
        this.#unreached = 0;
        for (const party of this.#parties) party.opened();
        this.#report?.({ connected: true, url });
      },
      receive: (message) => {
        for (const party of this.#parties) party.receive(message);
        // A gateway that cannot serve still beats.
        if (message.op !== "beat") this.#backoff.reset();
      },
      ended: (error) => {
        this.#ended(connection, error);
        this.#report?.({ connected: false, url, error });
      },
    });
    this.#connection = connection;
  }

  /** Ends the connection, and tells no one. */
  hangUp(): void {
    this.#connection?.close();
    this.#connection = undefined;
    this.#backoff.cancel();
  }

  close(): void {
    this.#closed = true;
    this.hangUp();
    this.#fail(closedError(), false);
  }

  #ended(connection: Connection, error: LivegridError): void {
    this.hangUp();
    const renewable =
      error.code === "UNAUTHENTICATED" && this.settings.credentials.refused(connection.token);
    if (error.code === "UNAVAILABLE" || (renewable && connection.admitted)) {
      this.#turn++;
      this.#backoff.retry(() => {
        this.demand();
      });
      // It is no outage that one gateway is down, while another has not been tried.
      if (connection.open || ++this.#unreached >= this.settings.gateways.length) {
        for (const party of this.#parties) party.lost(error);
      }
    } else {
      // The server answers what it has begun before it says why it is closing.
      const refused = isRefusalAtDoor(error) || error.code === "INVALID_ARGUMENT";
      this.#fail(error, refused && connection.open);
    }
  }

  #fail(error: LivegridError, atDoor: boolean): void {
    for (const party of this.#parties) party.failed(error, atDoor);
  }
}

/** Whether the error may be about the caller or its token, and not about what it asked. */
export function isRefusalAtDoor({ code }: LivegridError): boolean {
  return (
    code === "UNAUTHENTICATED" || code === "PERMISSION_DENIED" || code === "RESOURCE_EXHAUSTED"
  );
}

export function closedError(): LivegridError {
  return new LivegridError("CANCELLED", "the grid was closed");
}
