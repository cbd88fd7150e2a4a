import { Console } from "node:console";
import { existsSync } from "node:fs";
import { Writable } from "node:stream";
import { CommanderError } from "commander";
import { codeOf } from "../../shared/util/errors.ts";
import { errorLine, safe, say } from "./output/terminal.ts";

/** Reads .env, turns any failure into one line, and ends the process. */
export async function runProgram(main: () => Promise<void>): Promise<never> {
  const streams = [process.stdout, process.stderr];
  // A reader such as `head` may leave early, which must not stop a task half-way.
  for (const stream of streams) stream.on("error", () => {});
  let lostOutput: Error | undefined;
  process.stdout.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") lostOutput ??= error;
  });
  // One tool's stray promise must not take down every task, and the terminal's state with it.
  process.on("unhandledRejection", (error) => say(errorLine(error)));
  logToStderr();
  try {
    if (existsSync(".env")) process.loadEnvFile();
    await main();
  } catch (error) {
    process.exitCode = error instanceof CommanderError ? error.exitCode : 1;
    if (!(error instanceof CommanderError)) say(errorLine(error));
    if (process.env.ERRAND_DEBUG) console.error(error);
  }
  await flush(process.stdout);
  if (lostOutput) {
    say(errorLine(`The output could not be written: ${lostOutput.message}`));
    process.exitCode ||= 1;
  }
  await flush(process.stderr);
  // A config's tools may hold sockets or timers open, so the process cannot be left to end by itself.
  process.exit();
}

/** A failed write is reported a turn after its callback. */
function flush(stream: Writable): Promise<void> {
  return new Promise((flushed) => stream.write("", () => setImmediate(flushed)));
}

/** The config and its tools run in this process, and what they log must not mix with the result. */
function logToStderr(): void {
  const lines = new Writable({
    write(chunk, _encoding, done) {
      say(safe(String(chunk).replace(/\n$/, "")));
      done();
    },
  });
  Object.assign(console, new Console(lines));
}
