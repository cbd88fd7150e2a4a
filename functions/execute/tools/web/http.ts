import type { ErrorCode } from "../../../../shared/util/error-codes.ts";
import { codeOf, ErrandError, messageOf } from "../../../../shared/util/errors.ts";
import { LIMITS } from "../../../../shared/util/limits.ts";
import { readWithin } from "../../../../shared/util/read-within.ts";
import { parseRetryAfter } from "../../../../shared/util/retry-after.ts";

type Reply = { status: number; headers: { get(name: string): string | null } };

const TRANSIENT = /^(ECONNRESET|ECONNREFUSED|ETIMEDOUT|EPIPE|EAI_AGAIN|UND_ERR_(SOCKET|\w+_TIMEOUT))$/;

/** Counts bytes after decompression, and stops reading at the limit. */
export async function readBody(body: AsyncIterable<Uint8Array> | null, host: string): Promise<Buffer> {
  const refusal = `The reply from ${host} is over the limit of ${LIMITS.resultBytes / 2 ** 20} MB for one download.`;
  return readWithin(body, LIMITS.resultBytes, refusal);
}

export function statusError(code: ErrorCode, message: string, { status, headers }: Reply): ErrandError {
  return new ErrandError(code, message, {
    retryable: status === 408 || status === 429 || status >= 500,
    retryAfterMs: parseRetryAfter(headers.get("retry-after"), Date.now()) || undefined,
  });
}

/** `fetch` says only "fetch failed", and keeps the reason, the guard's refusals included, in `cause`. */
export function networkError(error: unknown, host: string): ErrandError {
  const cause = error instanceof TypeError && error.cause ? error.cause : error;
  if (cause instanceof ErrandError) return cause;
  const [code = "internal", message] = [codeOf(cause), messageOf(cause)];
  const reason = code === "ENOTFOUND" ? "there is no such host" : message || code;
  return new ErrandError("unreachable", `Could not read from ${host}: ${reason}.`, {
    retryable: TRANSIENT.test(code),
    cause,
  });
}

/** A slow host is not tried again: that would only multiply the wait. */
export async function withDeadline<T>(
  { host, ms, signal }: { host: string; ms: number; signal?: AbortSignal },
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const deadline = AbortSignal.timeout(ms);
  try {
    return await request(signal ? AbortSignal.any([signal, deadline]) : deadline);
  } catch (error) {
    signal?.throwIfAborted();
    if (deadline.aborted) throw new ErrandError("too_slow", `${host} did not finish answering within ${ms / 1000} s.`);
    throw networkError(error, host);
  }
}
