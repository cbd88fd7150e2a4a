import type { ErrorCode } from "../util/error-codes.ts";
import { ErrandError } from "../util/errors.ts";
import { fingerprint, type Json } from "../util/json.ts";
import { mapText } from "./map-text.ts";

export const MASK = /\[masked:[0-9a-f]{8}\]/g;

/** What stands for a credential. It is stable within the task. */
export function maskFor(credential: string, taskId: string): string {
  return `[masked:${fingerprint(taskId, credential).slice(0, 8)}]`;
}

/** What stands for a configured secret. */
export function labelFor(secretName: string): string {
  return `[secret ${secretName}]`;
}

/** The first placeholder in the text, also where a plan has encoded it for a URL. */
export function placeholderIn(text: string, secretNames: string[]): string | undefined {
  const labels = secretNames.map(labelFor).flatMap((label) => [label, encodeURIComponent(label)]);
  return (
    /\[masked:[0-9a-f]{8}\]|%5Bmasked(?::|%3A)[0-9a-f]{8}%5D/i.exec(text)?.[0] ??
    labels.find((label) => text.includes(label))
  );
}

export function placeholderError(code: ErrorCode, problem: string): ErrandError {
  return new ErrandError(
    code,
    `${problem} A placeholder only hides a value from models and people. Use the variable or parameter that holds the value.`,
  );
}

/** A model's prose may mention a placeholder. One that is a whole value would be computed with as if it were data. */
export function checkNoPlaceholder(reply: Json, secretNames: string[]): Json {
  return mapText(reply, (text) => {
    if (placeholderIn(text, secretNames) !== text.trim()) return text;
    throw placeholderError("bad_result", `The model gave ${text.trim()} in place of a value.`);
  });
}
