import { Logger } from "@aws-lambda-powertools/logger";
import type { Tracer } from "@aws-lambda-powertools/tracer";
import type { Context } from "aws-lambda";
import { runOfExecution } from "../runtime/executions.ts";
import { stateInputSchema } from "../runtime/state-input.ts";
import { messageOf } from "../util/errors.ts";
import type { Log } from "../util/log.ts";

type Handler = (event: unknown, context: Context) => Promise<unknown>;

const logger = new Logger({ serviceName: "errand" });
let tracer: Tracer | undefined;

export const log: Log = (level, message, facts = {}) => logger[level](message, facts);

/** Puts the request and the task on each log line, and the task on the trace. No payload goes to either. */
export function observed(name: string, handler: Handler): Handler {
  return async (event, context) => {
    const execution = stateInputSchema.safeParse(event).data?.execution;
    const taskId = execution && runOfExecution(execution).taskId;
    logger.addContext(context);
    logger.resetKeys();
    if (taskId) logger.appendKeys({ taskId });
    const startedAt = Date.now();
    let failed = true;
    try {
      const reply = await handler(event, context);
      failed = false;
      return reply;
    } finally {
      if (taskId) logger.info("State ended", { state: name, ms: Date.now() - startedAt, failed });
      if (taskId && process.env._X_AMZN_TRACE_ID?.includes("Sampled=1"))
        await trace(name, taskId, startedAt, failed).catch((error) => logger.warn(`No trace: ${messageOf(error)}`));
    }
  };
}

/** Written afterwards, so that the X-Ray SDK is loaded only once the work is in the journal, and only if sampled. */
async function trace(name: string, taskId: string, startedAt: number, failed: boolean): Promise<void> {
  // Outgoing requests are not captured, as a URL may hold a credential.
  tracer ??= new (await import("@aws-lambda-powertools/tracer")).Tracer({
    serviceName: "errand",
    captureHTTPsRequests: false,
  });
  const span = tracer.getSegment()?.addNewSubsegment(`## ${name}`);
  if (!span) return;
  span.start_time = startedAt / 1000;
  span.addAnnotation("taskId", taskId);
  if (failed) span.addFaultFlag();
  span.close();
}
