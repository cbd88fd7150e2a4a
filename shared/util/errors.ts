export type Failure = { code: string; message: string };

type ErrorFacts = { retryable?: boolean; retryAfterMs?: number; cause?: unknown };

/** An error whose message is written for the user, and names the cause. */
export class ErrandError extends Error {
  override readonly name = "ErrandError";
  readonly code: string;
  readonly retryable: boolean;
  readonly retryAfterMs?: number;

  constructor(code: string, message: string, facts: ErrorFacts = {}) {
    super(message, { cause: facts.cause });
    this.code = code;
    this.retryable = facts.retryable ?? false;
    this.retryAfterMs = facts.retryAfterMs;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function failureOf(error: unknown, defaultCode = "internal"): Failure {
  const code = (error as { code?: unknown } | undefined)?.code;
  return { code: typeof code === "string" ? code : defaultCode, message: messageOf(error) };
}
