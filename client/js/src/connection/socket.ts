import { invalid, LivegridError, quote } from "../errors.js";

/** What is used of a WebSocket. */
export interface Socket {
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "open" | "close" | "error", listener: (event: object) => void): void;
  send(text: string): void;
  close(): void;
  /** Of `ws`: closes without waiting for a peer that may never answer. */
  terminate?(): void;
}

export type SocketClass = new (url: string) => Socket;

export async function findSocketClass(): Promise<SocketClass> {
  const global = (globalThis as { WebSocket?: SocketClass }).WebSocket;
  if (global !== undefined) return global;
  // Bundlers leave a computed name alone, so a bundle for browsers does not need the package.
  const name = "ws";
  try {
    const found: unknown = await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
    return (found as { default: SocketClass }).default;
  } catch (cause) {
    throw new LivegridError(
      "FAILED_PRECONDITION",
      'there is no WebSocket here: install the package "ws", or give the option WebSocket',
      { cause },
    );
  }
}

/** The WebSocket of the gateway at `address`, which may have a path if it is behind a proxy. */
export function socketUrl(address: string): string {
  const spelt = address.includes("://") ? address.replace(/^http/i, "ws") : `ws://${address}`;
  const wrong = invalid(`${quote(address)} is not an address such as "http://127.0.0.1:7480"`);
  let url: URL;
  try {
    url = new URL(spelt);
  } catch {
    throw wrong;
  }
  if (!/^wss?:$/.test(url.protocol) || address.startsWith("/")) throw wrong;
  url.pathname = url.pathname.replace(/(?:\/v1\/ws)?\/*$/, "/v1/ws");
  url.hash = "";
  url.searchParams.set("numbers", "string");
  url.searchParams.set("parts", "true");
  return url.href;
}
