import { randomUUID } from "node:crypto";
import { quoteLongIntegers } from "./exact-json.ts";

// Client libraries call JSON.parse and JSON.stringify themselves, so long integers are kept exact in the bytes around them.

/** Random, so that no data can pass for a marked integer. */
const MARK = `integer-${randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");

/** A string that `bareIntegers` turns into a JSON number. Node 20 has no `JSON.rawJSON`. */
export function markInteger(digits: string): string {
  return MARK + digits;
}

export function bareIntegers(json: string): string {
  return json.replace(MARKED, "$1");
}

export function withoutMark(text: string): string {
  return text.replace(MARK, "");
}

/** Takes the chunks of a stream, then nothing at its end, and gives whole lines with their long integers quoted. */
export function exactLines({ isEvents = false, maxLength = Infinity } = {}): (chunk?: Uint8Array) => Buffer {
  const decoder = new TextDecoder();
  const quote = (line: string): string => (isEvents && !line.startsWith("data:") ? line : quoteLongIntegers(line));
  let pending = "";
  return (chunk) => {
    const text = decoder.decode(chunk, { stream: chunk !== undefined });
    // A line past the limit is passed on, for its reader to refuse.
    const takesAll = chunk === undefined || pending.length > maxLength;
    const end = takesAll ? text.length : Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
    const whole = takesAll || end > 0 ? pending + text.slice(0, end) : "";
    pending = whole ? text.slice(end) : pending + text;
    return Buffer.from(whole.replace(/[^\r\n]+/g, quote));
  };
}

/** The same response, in JSON or as server-sent events, with its long integers quoted. */
export function exactResponse(response: Response): Response {
  if (response.status !== 200 || !response.body) return response;
  const take = exactLines({ isEvents: !/json/i.test(response.headers.get("content-type") ?? "") });
  const quoting = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, stream) => stream.enqueue(take(chunk)),
    flush: (stream) => stream.enqueue(take()),
  });
  return new Response(response.body.pipeThrough(quoting), response);
}
