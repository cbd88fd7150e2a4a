import { ErrandError } from "../util/errors.ts";
import { nestsDeeperThan } from "../util/json.ts";
import { LIMITS } from "../util/limits.ts";
import { parseOrThrow } from "../util/validation.ts";
import { type TaskRequest, taskRequestSchema } from "./schema.ts";

export function refuseDeepJson(value: unknown, subject: string): void {
  if (nestsDeeperThan(value, LIMITS.jsonDepth)) {
    throw new ErrandError("too_deep", `${subject} nests deeper than the limit of ${LIMITS.jsonDepth} levels of JSON.`);
  }
}

export function parseTaskRequest(value: unknown): TaskRequest {
  refuseDeepJson(value, "The request");
  return parseOrThrow(taskRequestSchema, value, "bad_request", "The request is not valid");
}
