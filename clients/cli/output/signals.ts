import { setStatus } from "./terminal.ts";

export const INTERRUPTED = 130;
/** npm passes on a Ctrl-C that the terminal has also sent, so one press can arrive twice. */
const SAME_PRESS_MS = 500;

/** Fires at Ctrl-C or SIGTERM. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.on(name, () => {
      firstAt ??= Date.now();
      controller.abort();
      if (Date.now() - firstAt < SAME_PRESS_MS) return;
      setStatus("");
      process.exit(INTERRUPTED);
    });
  }
  return controller.signal;
}

export function fired(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve(), { once: true });
  });
}
