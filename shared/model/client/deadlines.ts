import { ErrandError } from "../../util/errors.ts";
import { type Endpoint, labelOf } from "../endpoint.ts";

/** How long to wait for the usage figures that follow a finished reply. */
const LINGER_MS = 2000;

/** One of our deadlines passed. */
export class Stall extends ErrandError {}

/**
 * Runs one request, which calls `progress` on each piece of the reply. An SDK's own `timeout` stops counting at the
 * headers. `endsAt` is on the `performance.now()` clock.
 */
export async function withDeadlines<T>(
  endpoint: Endpoint,
  { signal, endsAt = performance.now() + endpoint.totalSeconds * 1000 }: { signal?: AbortSignal; endsAt?: number },
  request: (signal: AbortSignal, progress: (finished: boolean) => void) => T | Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort(signal?.reason);
  function after(ms: number, what: string, setting: `${"total" | "firstToken" | "idle"}Seconds`): NodeJS.Timeout {
    const stall = (): void => {
      const message = `The model ${labelOf(endpoint)} ${what}. The limit is ${endpoint.names.settings}.${setting}, now ${endpoint[setting]}.`;
      controller.abort(new Stall("model_busy", message, { retryable: true }));
    };
    return setTimeout(stall, Math.max(0, ms));
  }
  signal?.addEventListener("abort", abort);
  const total = after(endsAt - performance.now(), "did not finish in time", "totalSeconds");
  let silence = after(endpoint.firstTokenSeconds * 1000, "did not begin to reply", "firstTokenSeconds");
  try {
    return await request(controller.signal, (finished) => {
      clearTimeout(silence);
      silence = after(finished ? LINGER_MS : endpoint.idleSeconds * 1000, "fell silent", "idleSeconds");
    });
  } catch (error) {
    // An SDK reports an abort in its own words, or ends the stream as if it were complete.
    throw controller.signal.reason ?? error;
  } finally {
    clearTimeout(total);
    clearTimeout(silence);
    signal?.removeEventListener("abort", abort);
  }
}
