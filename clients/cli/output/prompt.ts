import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";

export function canPrompt(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

type Asking = {
  signal?: AbortSignal;
  hidden?: boolean;
  /** What the line starts with, for the person to edit. */
  typed?: string;
};

/** One line from the person. Undefined if they press Ctrl-D or Ctrl-C, or the signal fires. */
export async function ask(question: string, { signal, hidden, typed }: Asking = {}): Promise<string | undefined> {
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const lines = createInterface({ input: process.stdin, output, terminal: true });
  if (hidden) process.stderr.write(question);
  const gaveUp = new Promise<undefined>((resolve) => lines.once("close", () => resolve(undefined)));
  // In raw mode Ctrl-C is only a key.
  lines.on("SIGINT", () => {
    if (!process.emit("SIGINT")) process.exitCode = 130;
    lines.close();
  });
  const answered = lines.question(question, { signal }).catch(() => undefined);
  if (typed && !signal?.aborted) lines.write(typed);
  const answer = await Promise.race([answered, gaveUp]);
  lines.close();
  if (hidden || (answer === undefined && !signal?.aborted)) process.stderr.write("\n");
  return answer;
}

/** A "y" typed before the question was on the screen must not answer it. */
export async function dropTypedAhead(): Promise<void> {
  const drop = (keys: Buffer): void => void (keys.includes(3) && process.emit("SIGINT"));
  process.stdin.setRawMode(true).on("data", drop).resume();
  await new Promise((resolve) => setTimeout(resolve, 50));
  process.stdin.off("data", drop).setRawMode(false).pause();
}
