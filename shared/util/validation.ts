import * as z from "zod";
import type { ErrorCode } from "./error-codes.ts";
import { ErrandError } from "./errors.ts";
import type { Json } from "./json.ts";

// Apart from errors.ts and json.ts, so that a command which validates nothing need not load zod.

export const failureSchema = z.object({ code: z.string(), message: z.string() });

/** For values that came through `JSON.parse`, which need no second walk. */
export const jsonSchema = z.unknown() as z.ZodType<Json, Json>;
export const jsonObjectSchema = z.record(z.string(), jsonSchema);

export function describeIssues(error: z.core.$ZodError): string {
  return error.issues
    .slice(0, 8)
    .map(({ path, message }) => (path.length ? `${z.core.toDotPath(path)}: ${message}` : message))
    .join("; ");
}

export function parseOrThrow<T>(schema: z.ZodType<T>, value: unknown, code: ErrorCode, subject: string): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new ErrandError(code, `${subject}: ${describeIssues(parsed.error)}`);
  return parsed.data;
}
