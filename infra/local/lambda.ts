import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import type { LambdaContext } from "../../shared/runtime/services.ts";
import { messageOf } from "../../shared/util/errors.ts";

const MAX_STATE_BYTES = 256 * 1024;
const MAX_CAUSE_LENGTH = 32_768;

export type LambdaHandler = (event: unknown, lambda: LambdaContext) => Promise<unknown>;
export type InvokeOptions = {
  timeoutMs: number;
  hopMs: number;
  signal: AbortSignal;
  /** While this holds, the function is not timed out. */
  isHeldUp(): boolean;
};

/** An error as a state sees it: `name` is its Error, and `message` its Cause. */
export function stateError(name: string, cause: string): Error {
  return Object.assign(new Error(cause), { name });
}

/** One that ends the execution, whatever Retry and Catch say. */
export function terminalError(name: string, cause: string): Error {
  return Object.assign(stateError(name, cause), { isRetryable: false, isCatchable: false });
}

export function fitsInState(json: string): boolean {
  return Buffer.byteLength(json) <= MAX_STATE_BYTES;
}

function overTheWire(value: unknown): unknown {
  const json = JSON.stringify(value ?? null);
  if (fitsInState(json)) return JSON.parse(json);
  throw terminalError("States.DataLimitExceeded", `The state's data is larger than ${MAX_STATE_BYTES} bytes.`);
}

function functionError(errorType: string, errorMessage: string, stack = ""): Error {
  const cause = JSON.stringify({ errorType, errorMessage, trace: stack.split("\n") });
  return stateError(errorType, cause.slice(0, MAX_CAUSE_LENGTH));
}

/** Settles as `work` does, or at once when the execution stops. As on AWS, the work itself runs on. */
export function unlessStopped<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(terminalError("States.Aborted", "The execution was stopped."));
    if (signal.aborted) return stop();
    signal.addEventListener("abort", stop, { once: true });
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", stop));
  });
}

/** Calls a handler as Step Functions calls a Lambda function. */
export async function invokeLambda(handler: LambdaHandler, payload: unknown, options: InvokeOptions): Promise<unknown> {
  const { timeoutMs, hopMs, signal, isHeldUp } = options;
  const event = overTheWire(payload);
  // Even with no delay, other work gets a turn between two states.
  await unlessStopped(signal, () => (hopMs > 0 ? delay(hopMs, undefined, { signal }) : nextTurn()));

  const deadline = Date.now() + timeoutMs;
  let timer: NodeJS.Timeout | undefined;
  const timedOut = new Promise<never>((_, reject) => {
    const message = `Task timed out after ${(timeoutMs / 1000).toFixed(2)} seconds`;
    const expire = (): void => {
      if (isHeldUp()) timer?.refresh();
      else reject(functionError("Sandbox.Timedout", message));
    };
    timer = setTimeout(expire, timeoutMs);
  });
  async function run(): Promise<unknown> {
    try {
      return await handler(event, { getRemainingTimeInMillis: () => Math.max(0, deadline - Date.now()) });
    } catch (error) {
      const { name, stack } = error instanceof Error ? error : { name: typeof error, stack: "" };
      throw functionError(name, messageOf(error), stack);
    }
  }
  try {
    return overTheWire(await unlessStopped(signal, () => Promise.race([run(), timedOut])));
  } finally {
    clearTimeout(timer);
  }
}
