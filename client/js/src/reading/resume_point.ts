// Where one subscription's reader stands, as text. docs/formats.md has the format.
import type { Position } from "../connection/protocol.js";
import { invalid, quote } from "../errors.js";

export interface ResumePoint {
  /** Undefined while the reader's rows are incomplete, and so would have to be reset. */
  readonly position: Position | undefined;
  readonly binding: string | undefined;
}

/** Safe for any reader, since it leads to a reset. */
export const INCOMPLETE: ResumePoint = { position: undefined, binding: undefined };

const PREFIX = "lg1.";
const BODY = /^lg1\.(?:(\d{1,20})\.(\d{1,20}(?:-\d{1,20})*)\.((?:\d{1,10}~[\w-]+\.)*))?$/;

export function toToken({ position, binding }: ResumePoint): string {
  let body = PREFIX;
  if (position && binding) {
    const safe = binding.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
    body += `${position.history}.${position.sequences.join("-")}.1~${safe}.`;
  }
  return body + crc32(body);
}

/** Blanks around it are ignored, such as the line end of a file. */
export function fromToken(given: string): ResumePoint {
  const token = String(given).trim();
  if (!token.startsWith(PREFIX)) {
    const version = /^lg(\d{1,9})\./.exec(token)?.[1];
    throw invalid(
      version === undefined
        ? `${quote(token)} is not a resume token`
        : `the resume token has version ${version}; this library reads version 1`,
    );
  }
  const [body, history, sequences = "", listed = ""] = BODY.exec(token.slice(0, -8)) ?? [];
  if (body === undefined || crc32(body) !== token.slice(-8)) {
    throw invalid("the resume token is damaged");
  }
  // Of several bindings, nothing tells which is this query's.
  const safe = /^\d+~([\w-]+)\.$/.exec(listed)?.[1];
  if (history === undefined || safe === undefined) return INCOMPLETE;
  const binding = safe.replaceAll("-", "+").replaceAll("_", "/");
  return {
    position: { history, sequences: sequences.split("-") },
    binding: binding.padEnd(4 * Math.ceil(binding.length / 4), "="),
  };
}

/** Of ASCII text, in hexadecimal. */
function crc32(text: string): string {
  let crc = ~0;
  for (let i = 0; i < text.length; i++) {
    crc ^= text.charCodeAt(i);
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return (~crc >>> 0).toString(16).padStart(8, "0");
}
