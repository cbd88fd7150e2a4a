import type { Json } from "./json.ts";

// This imports nothing at run time, so that the client and the console can use it in a browser.

const MAY_HOLD_LONG_INTEGER = /\d{16}/;

/** Whether a value is the digits of an integer past 2^53, which is how Errand holds one. */
export function isLongInteger(value: unknown): value is string {
  return typeof value === "string" && /^-?[1-9]\d{15,}$/.test(value) && !Number.isSafeInteger(Number(value));
}

/** A number past 2^53 that JavaScript writes as plain digits, which look exact though the last may be wrong. */
export function mayBeRounded(value: unknown): value is number {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < 1e21;
}

/** Rewrites each integer past 2^53 that stands outside the strings of a JSON text. */
function replaceLongIntegers(text: string, replace: (digits: string) => string): string {
  if (!MAY_HOLD_LONG_INTEGER.test(text)) return text;
  let inString = false;
  // One pattern for a whole string would overflow the stack on a long one.
  return text.replace(/\\.|"|-?\d[\d.eE+-]{15,}/g, (token) => {
    if (token === '"') inString = !inString;
    return !inString && isLongInteger(token) ? replace(token) : token;
  });
}

export function quoteLongIntegers(text: string): string {
  return replaceLongIntegers(text, (digits) => `"${digits}"`);
}

/** `JSON.parse`, except that an integer past 2^53 becomes a string of its exact digits. */
export function parseExactJson(text: string): Json {
  // The text as given decides what is valid, and where an error points.
  const value: Json = JSON.parse(text);
  const quoted = quoteLongIntegers(text);
  return quoted.length === text.length ? value : JSON.parse(quoted);
}

/**
 * `JSON.stringify`, for `parseExactJson` to read. A BigInt keeps its digits, and a Set or a Map its contents. A number
 * past 2^53 gets an exponent, so that it is read as the same number, and not as exact digits.
 */
export function stringifyExactJson(value: unknown): string | undefined {
  const text: string | undefined = JSON.stringify(value, (_key, item: unknown) => {
    if (item instanceof Set) return [...item];
    if (item instanceof Map) return Object.fromEntries(item);
    if (typeof item !== "bigint") return item;
    return Number.isSafeInteger(Number(item)) ? Number(item) : String(item);
  });
  return text && replaceLongIntegers(text, (digits) => Number(digits).toExponential());
}

/** Text that is JSON gives its value. A lone number that reading would change, such as 1.10 or 1e5, stays text. */
export function jsonOrText(text: string): Json {
  try {
    const value = parseExactJson(text);
    return typeof value === "object" && value !== null ? value : scalarOrText(value, text);
  } catch {
    return text;
  }
}

function scalarOrText(value: Json, text: string): Json {
  return typeof value === "string" || String(value) === text ? value : text;
}
