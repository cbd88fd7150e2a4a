/** The wait, in milliseconds, that a `Retry-After` asks for as seconds or as a date. */
export function parseRetryAfter(value: unknown, now: number): number | undefined {
  const text = String(value ?? "") || "none";
  const ms = Number.isNaN(Number(text)) ? Date.parse(text) - now : Number(text) * 1000;
  return Number.isFinite(ms) ? Math.max(0, ms) : undefined;
}
