import { toBase64 } from "./base64.js";
import type { Decimal } from "./decimal.js";
import type { Timestamp } from "./timestamp.js";

/** NULL, BOOL, INT64, DOUBLE, DECIMAL, STRING, BYTES and TIMESTAMP, in that order. */
export type Value = null | boolean | bigint | number | Decimal | string | Uint8Array | Timestamp;

/** What a parameter or a written column may be. */
export type Input = Value | Date;

/** Values by column name. Every name is an own property, even `__proto__`. */
export type Row = Readonly<Record<string, Value>>;

export interface Column {
  readonly name: string;
  /** As in SQL: `"INT64"`, `"DECIMAL(12,2)"`. */
  readonly type: string;
}

/** A value with every digit: times in RFC 3339, bytes in base64, and NULL as `"NULL"`. */
export function valueText(value: Value): string {
  if (value === null) return "NULL";
  return value instanceof Uint8Array ? toBase64(value) : value.toString();
}

/** Parameters that outlive the call. What is not an array is refused when it is sent. */
export function copyOf(parameters: readonly Input[]): readonly Input[] {
  return Array.isArray(parameters) ? [...(parameters as Input[])] : parameters;
}
