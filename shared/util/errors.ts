import type { ErrorCode } from "./error-codes.ts";

/** A tool or the system may give any code. It is typed as this one literal, so that a misspelt code does not compile. */
export type Failure = { code: ErrorCode | "(another's code)"; message: string };

type ErrorFacts = { retryable?: boolean; retryAfterMs?: number; cause?: unknown };

/** An error whose message is written for the user, and names the cause. */
export class ErrandError extends Error {
  override readonly name = "ErrandError";
  readonly code: Failure["code"];
  readonly retryable: boolean;
  readonly retryAfterMs?: number;

  constructor(code: Failure["code"], message: string, facts: ErrorFacts = {}) {
    super(message, { cause: facts.cause });
    this.code = code;
    this.retryable = facts.retryable ?? false;
    this.retryAfterMs = facts.retryAfterMs;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === "string" ? code : undefined;
}

export function failureOf(error: unknown, defaultCode: ErrorCode = "internal"): Failure {
  return { code: (codeOf(error) as Failure["code"] | undefined) ?? defaultCode, message: messageOf(error) };
}
