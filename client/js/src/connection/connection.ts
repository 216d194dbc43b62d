import { LivegridError, messageOf } from "../errors.js";
import type { Credentials } from "./credentials.js";
import { errorOf, type Message, type Part } from "./protocol.js";
import { findSocketClass, type Socket, type SocketClass } from "./socket.js";

export interface ConnectionSettings {
  readonly credentials: Credentials;
  readonly silenceMs: number;
  readonly socketClass: SocketClass | undefined;
}

interface Owner {
  opened(): void;
  receive(message: Message): void;
  ended(error: LivegridError): void;
}

// Silence is counted in ticks, so a page that was busy or asleep does not blame the connection.
const TICKS = 6;

/** One socket, from signing in to its end. */
export class Connection {
  /** Whether it has said anything but an error, which shows that the token was accepted. */
  admitted = false;
  open = false;
  /** The last that was sent. */
  token: string | undefined;

  readonly #url: string;
  readonly #owner: Owner;
  readonly #watchdog: ReturnType<typeof setInterval>;
  #socket: Socket | undefined;
  #unwatch: (() => void) | undefined;
  #silentTicks = 0;
  #parts: string[] = [];
  #closed = false;

  constructor(url: string, settings: ConnectionSettings, owner: Owner) {
    this.#url = url;
    this.#owner = owner;
    this.#watchdog = setInterval(() => {
      if (++this.#silentTicks < TICKS) return;
      this.#lose(`has been silent for ${String(settings.silenceMs / 1000)} s`);
    }, settings.silenceMs / TICKS);
    this.#dial(settings).catch((thrown: unknown) => {
      const known = thrown instanceof LivegridError;
      this.#end(known ? thrown : new LivegridError("INVALID_ARGUMENT", messageOf(thrown)));
    });
  }

  send(text: string): void {
    this.#socket?.send(text);
  }

  /** The owner hears nothing more. */
  close(): void {
    this.#closed = true;
    clearInterval(this.#watchdog);
    this.#unwatch?.();
    if (this.#socket?.terminate) this.#socket.terminate();
    else this.#socket?.close();
  }

  async #dial({ credentials, socketClass }: ConnectionSettings): Promise<void> {
    const WebSocket = socketClass ?? (await findSocketClass());
    this.token = await credentials.current().catch((cause: unknown) => {
      throw new LivegridError("UNAVAILABLE", `cannot get a token: ${messageOf(cause)}`, { cause });
    });
    if (this.#closed) return;
    this.#unwatch = credentials.watch((token) => {
      this.token = token;
      if (this.open) this.#sendToken();
    });
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.addEventListener("open", () => {
      if (this.#closed) return;
      this.open = true;
      this.#silentTicks = 0;
      this.#sendToken();
      this.#owner.opened();
    });
    socket.addEventListener("message", ({ data }) => {
      if (!this.#closed) this.#receive(data);
    });
    const broke = ({ message }: { message?: unknown }): void => {
      const detail = typeof message === "string" && message !== "" ? `: ${message}` : "";
      this.#lose((this.open ? "closed the connection" : this.#unreached()) + detail);
    };
    socket.addEventListener("error", broke);
    socket.addEventListener("close", broke);
  }

  #sendToken(): void {
    if (this.token !== undefined) this.send(JSON.stringify({ op: "token", token: this.token }));
  }

  #receive(data: unknown): void {
    this.#silentTicks = 0;
    try {
      const message = this.#whole(data as string);
      if (message === undefined) return;
      if (message.op === "error") {
        this.#end(errorOf(message));
      } else {
        this.admitted = true;
        this.#owner.receive(message);
      }
    } catch (cause) {
      const reason = `${this.#host()} sent a message that cannot be read: ${messageOf(cause)}`;
      this.#end(new LivegridError("DATA_LOSS", reason, { cause }));
    }
  }

  /** A long message comes in parts, so that a slow link is not taken for a silent one. */
  #whole(text: string): Message | undefined {
    const message = JSON.parse(text) as Message | Part;
    if (message.op !== "part") return message;
    this.#parts.push(message.text);
    return message.last ? (JSON.parse(this.#parts.splice(0).join("")) as Message) : undefined;
  }

  #lose(how: string): void {
    this.#end(new LivegridError("UNAVAILABLE", `${this.#host()} ${how}`));
  }

  #end(error: LivegridError): void {
    if (this.#closed) return;
    this.close();
    this.#owner.ended(error);
  }

  /** A browser does not tell a page why its socket was refused. */
  #unreached(): string {
    const page = (globalThis as { location?: Location }).location;
    if (page === undefined || page.host === this.#host()) return "cannot be reached";
    return `cannot be reached, or was started without --allow-origin ${page.origin}`;
  }

  #host(): string {
    return new URL(this.#url).host;
  }
}
