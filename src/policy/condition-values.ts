// Parses the values that condition operators compare: numbers, dates, IP ranges and Booleans.
import type * as Net from "node:net";
import { load } from "../support/package.js";
import type { Family } from "./operators.js";

export function parseNumber(text: string): number | undefined {
  return /^[-+]?\d+(\.\d+)?$/.test(text) ? Number(text) : undefined;
}

/** Milliseconds since the epoch, from an ISO 8601 date or from epoch seconds. A time without a zone is taken as UTC. */
export function parseDate(text: string): number | undefined {
  if (/^\d{5,}$/.test(text)) return Number(text) * 1000;
  if (!/^\d{4}(-\d\d(-\d\d(T.+)?)?)?$/.test(text)) return undefined;
  const time = Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
  return Number.isNaN(time) ? undefined : time;
}

/** Returns a test of whether an address is in `text`, a CIDR range or a single address. Undefined if `text` is neither. */
export function parseRange(text: string): ((address: string) => boolean) | undefined {
  const { BlockList, isIP } = load("node:net") as typeof Net;
  const [network = "", length, ...rest] = text.split("/");
  const version = isIP(network);
  const bits = version === 4 ? 32 : 128;
  if (!version || rest.length > 0 || !/^\d{1,3}$/.test(length ?? "0") || Number(length ?? 0) > bits) return undefined;
  const family = version === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, Number(length ?? bits), family);
  return (address) => isIP(address) === version && list.check(address, family);
}

/** Whether every address in the CIDR range `inner` is also in `outer`. */
export function isSubnet(inner: string, outer: string): boolean {
  const lengthOf = (range: string): number => Number(range.split("/")[1] ?? (range.includes(":") ? 128 : 32));
  const [network = ""] = inner.split("/");
  return lengthOf(inner) >= lengthOf(outer) && parseRange(inner) !== undefined && parseRange(outer)?.(network) === true;
}

const isBoolean = (text: string): boolean => /^(true|false)$/i.test(text);

export const VALUE_FORMS: Partial<Record<Family, { readonly name: string; readonly test: (text: string) => boolean }>> =
  {
    Bool: { name: "`true` or `false`", test: isBoolean },
    Null: { name: "`true` or `false`", test: isBoolean },
    Numeric: { name: "a number", test: (text) => parseNumber(text) !== undefined },
    Date: { name: "an ISO 8601 date or an epoch time", test: (text) => parseDate(text) !== undefined },
    IpAddress: { name: "an address or a CIDR range", test: (text) => parseRange(text) !== undefined },
    Arn: { name: "an ARN", test: (text) => /^(arn:|a?r?n?\*)/.test(text) },
  };
