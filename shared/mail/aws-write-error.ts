import type { ErrorCode } from "../util/error-codes.ts";
import { ErrandError, failureOf } from "../util/errors.ts";
import { neverConnected } from "../util/network-errors.ts";

type SdkError = { name?: string; $metadata?: { httpStatusCode?: number } };

/** Refusals that pass, and that come before any work is done. */
const BUSY = /Throttl|^(TooManyRequests|ResourceConflict|ResourceNotReady|ENILimitReached)Exception$/;

/**
 * Sorts the failure of an AWS call that has an effect: safe to try again ("not_sent"), refused for good
 * (`refusedCode`), or of unknown outcome ("connection_lost"), which is what anything unrecognised counts as.
 */
export function awsWriteError(cause: unknown, action: string, refusedCode: ErrorCode): ErrandError {
  const error = cause as SdkError;
  const { name = "Error", $metadata: { httpStatusCode: status = 0 } = {} } = error;
  const { code, message } = failureOf(cause);
  const reason = `${name}: ${message || code}`;
  if (status === 429 || BUSY.test(name) || neverConnected(error)) {
    return new ErrandError("not_sent", `${action} could not start. ${reason}`, { retryable: true, cause });
  }
  const unprepared = name === "CredentialsProviderError" || message === "Region is missing";
  if (unprepared || (status >= 400 && status < 500 && status !== 408)) {
    return new ErrandError(refusedCode, `${action} was refused. ${reason}`, { cause });
  }
  const unknown = `${action} got no clear answer, so it may have taken effect. ${reason}`;
  return new ErrandError("connection_lost", unknown, { retryable: true, cause });
}
