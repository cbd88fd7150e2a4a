import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { SFNClient } from "@aws-sdk/client-sfn";
import * as z from "zod";
import type { MachineServices } from "../../shared/runtime/services.ts";
import { describeIssues } from "../../shared/util/validation.ts";
import { MACHINE_ARN } from "./arns.ts";
import { type Credentials, serveAwsEndpoint } from "./aws-endpoint.ts";
import { type ExecutionOptions, Executions } from "./executions.ts";
import { stateError } from "./lambda.ts";
import { sendJson } from "./loopback.ts";

const startSchema = z.object({
  stateMachineArn: z.string(),
  name: z.string().default(randomUUID),
  input: z.string().default("{}"),
});
const executionSchema = z.object({
  executionArn: z.string(),
  error: z.string().optional(),
  cause: z.string().optional(),
});
const successSchema = z.object({ taskToken: z.string(), output: z.string() });
const EXECUTION_NAME = /^[^\s\p{Cc}<>{}[\]?*"#%\\^|~`$&,;:/]{1,80}$/u;

async function perform(executions: Executions, target: unknown, body: unknown): Promise<unknown> {
  switch (target) {
    case "AWSStepFunctions.StartExecution": {
      const { stateMachineArn, name, input } = startSchema.parse(body);
      if (stateMachineArn !== MACHINE_ARN) {
        throw stateError("StateMachineDoesNotExist", `State Machine Does Not Exist: '${stateMachineArn}'`);
      }
      if (!EXECUTION_NAME.test(name)) throw stateError("InvalidName", `Invalid Name: '${name}'`);
      const { executionArn, startDate } = executions.start(name, input);
      return { executionArn, startDate };
    }
    case "AWSStepFunctions.DescribeExecution":
      return executions.describe(executionSchema.parse(body).executionArn);
    case "AWSStepFunctions.StopExecution": {
      const { executionArn, ...reason } = executionSchema.parse(body);
      return { stopDate: (await executions.stop(executionArn, reason)).stopDate };
    }
    case "AWSStepFunctions.SendTaskSuccess": {
      const { taskToken, output } = successSchema.parse(body);
      executions.sendTaskSuccess(taskToken, output);
      return {};
    }
    default:
      throw stateError("UnknownOperationException", `The local stack does not serve ${target}.`);
  }
}

/** The Step Functions API, as far as Errand uses it, over the interpreter. */
export async function startStepFunctions(
  options: ExecutionOptions,
  credentials: Credentials,
): Promise<MachineServices["machine"] & { close(): Promise<void> }> {
  const executions = new Executions(options);
  const server = createServer(async (request, response) => {
    try {
      sendJson(response, 200, await perform(executions, request.headers["x-amz-target"], await json(request)));
    } catch (error) {
      const { name, message } =
        error instanceof z.ZodError ? stateError("ValidationException", describeIssues(error)) : (error as Error);
      sendJson(response, 400, { __type: name, message });
    }
  });
  const endpoint = await serveAwsEndpoint(server, credentials);
  return {
    client: new SFNClient(endpoint.clientConfig),
    arn: MACHINE_ARN,
    async close() {
      await endpoint.close();
      await executions.close();
    },
  };
}
