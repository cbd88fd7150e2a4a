import { randomUUID } from "node:crypto";
import { ExecutionAbortedError, type StateMachineDefinition } from "aws-local-stepfunctions";
import { messageOf } from "../../shared/util/errors.ts";
import type { Log } from "../../shared/util/log.ts";
import { ACCOUNT, EXECUTION_ARN_PREFIX, MACHINE_ARN, REGION } from "./arns.ts";
import type { DataFolder } from "./data-folder.ts";
import type { DiskSpace } from "./disk-space.ts";
import { fitsInState, stateError } from "./lambda.ts";
import { type Invoke, runExecution, type Waits } from "./run-execution.ts";
import { recordStates } from "./state-history.ts";

/** DescribeExecution's reply. Dates are in seconds. */
type Description = {
  executionArn: string;
  stateMachineArn: string;
  name: string;
  status: "RUNNING" | "SUCCEEDED" | "FAILED" | "ABORTED";
  startDate: number;
  input: string;
} & Partial<{ stopDate: number; output: string; error: string; cause: string }>;
type Outcome = Pick<Description, "status" | "output" | "error" | "cause">;
type Running = { description: Description; stop(reason: Partial<Outcome>): void; ended: Promise<void> };

export type ExecutionOptions = {
  definition: StateMachineDefinition;
  folder: DataFolder;
  disk: DiskSpace;
  invoke: Invoke;
  /** Takes the event that EventBridge would send when an execution fails or is stopped. */
  onStatusChange(event: unknown): void;
  log: Log;
};

function parseData(json: string, errorName: string): unknown {
  if (!fitsInState(json)) throw stateError("ValidationException", "The data is larger than 262144 bytes.");
  try {
    return JSON.parse(json);
  } catch (error) {
    throw stateError(errorName, `Invalid JSON: ${messageOf(error)}`);
  }
}

function statusChange({ startDate, stopDate = startDate, ...detail }: Description): unknown {
  return {
    version: "0",
    id: randomUUID(),
    "detail-type": "Step Functions Execution Status Change",
    source: "aws.states",
    account: ACCOUNT,
    time: new Date().toISOString(),
    region: REGION,
    resources: [detail.executionArn],
    detail: { ...detail, startDate: Math.round(startDate * 1000), stopDate: Math.round(stopDate * 1000) },
  };
}

/** This boot's executions. Only those still running are held in memory. Errors carry the names that AWS uses. */
export class Executions {
  readonly #options: ExecutionOptions;
  readonly #running = new Map<string, Running>();
  readonly #waits: Waits = new Map();
  #closed = false;

  constructor(options: ExecutionOptions) {
    this.#options = options;
  }

  start(name: string, input: string): Description {
    const earlier = this.#find(name);
    if (earlier?.status === "RUNNING" && earlier.input === input) return earlier;
    if (earlier) throw stateError("ExecutionAlreadyExists", `Execution Already Exists: '${earlier.executionArn}'`);

    const { definition, folder, disk, invoke, log } = this.#options;
    const run = runExecution(definition, name, parseData(input, "InvalidExecutionInput"), {
      invoke,
      waits: this.#waits,
    });
    const description: Description = {
      executionArn: EXECUTION_ARN_PREFIX + name,
      stateMachineArn: MACHINE_ARN,
      name,
      status: "RUNNING",
      startDate: Date.now() / 1000,
      input,
    };
    let stopReason: Partial<Outcome> = {};
    const outcome = run.result.then(
      (output): Outcome => ({ status: "SUCCEEDED", output: JSON.stringify(output) }),
      (error: Error): Outcome => {
        if (error instanceof ExecutionAbortedError) return { ...stopReason, status: "ABORTED" };
        return { status: "FAILED", error: (error.cause as Error).name, cause: messageOf(error.cause) };
      },
    );
    const warn = (error: unknown): void => log("warn", `Could not record execution ${name}: ${messageOf(error)}`);
    const recorded = recordStates(folder.path, name, run.eventLogs, disk.waitWhenFull).catch(warn);
    const ended = Promise.all([outcome, recorded]).then(([end]) =>
      this.#finish({ ...description, ...end, stopDate: Date.now() / 1000 }).catch(warn),
    );
    const stop = (reason: Partial<Outcome>): void => {
      stopReason = reason;
      run.abort();
    };
    this.#running.set(name, { description, stop, ended });
    return description;
  }

  describe(arn: string): Description {
    const found = arn.startsWith(EXECUTION_ARN_PREFIX) && this.#find(arn.slice(EXECUTION_ARN_PREFIX.length));
    if (!found) throw stateError("ExecutionDoesNotExist", `Execution Does Not Exist: '${arn}'`);
    return found;
  }

  async stop(arn: string, reason: Pick<Outcome, "error" | "cause">): Promise<Description> {
    const running = this.#running.get(this.describe(arn).name);
    running?.stop(reason);
    await running?.ended;
    return this.describe(arn);
  }

  sendTaskSuccess(token: string, output: string): void {
    const endWait = this.#waits.get(token);
    if (!endWait) throw stateError("TaskDoesNotExist", "Task Does Not Exist");
    endWait(parseData(output, "InvalidOutput"));
    this.#waits.delete(token);
  }

  /** Drops what is running as a crash would, with no status event, so that the next boot carries it on. */
  async close(): Promise<void> {
    this.#closed = true;
    const running = [...this.#running.values()];
    for (const { stop } of running) stop({});
    await Promise.all(running.map(({ ended }) => ended));
  }

  #find(name: string): Description | undefined {
    const ended = this.#options.folder.scratch.getSync<string, Description>(name, { valueEncoding: "json" });
    return ended ?? this.#running.get(name)?.description;
  }

  async #finish(description: Description): Promise<void> {
    if (this.#closed) return;
    const { name } = description;
    await this.#options.folder.scratch.put(name, description, { valueEncoding: "json" }).then(
      () => this.#running.delete(name),
      // With no room on disk it stays in memory, or the execution would seem to run for ever.
      () => this.#running.set(name, { description, stop: () => {}, ended: Promise.resolve() }),
    );
    if (description.status !== "SUCCEEDED") this.#options.onStatusChange(statusChange(description));
  }
}
