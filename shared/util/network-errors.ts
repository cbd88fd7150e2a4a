type Cause = { code?: unknown; status?: unknown; syscall?: unknown; errors?: unknown };

/** An error and those behind it, outermost first. */
export function causesOf(error: unknown, depth = 6): Cause[] {
  return error instanceof Error && depth > 0 ? [error as Cause, ...causesOf(error.cause, depth - 1)] : [];
}

/** Whether a request failed before it had a connection, and so can have had no effect. */
export function neverConnected(error: unknown): boolean {
  return causesOf(error).some(({ code, syscall, errors }) =>
    // Node tries each of a host's addresses, and reports all that failed.
    Array.isArray(errors)
      ? errors.length > 0 && errors.every(neverConnected)
      : syscall === "connect" || syscall === "getaddrinfo" || code === "UND_ERR_CONNECT_TIMEOUT",
  );
}
