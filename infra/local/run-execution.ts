import { randomUUID } from "node:crypto";
import { type RunOptions, StateMachine, type StateMachineDefinition } from "aws-local-stepfunctions";
import { isObject } from "../../shared/util/json.ts";
import type { StateFunction } from "../project/function-settings.ts";
import { EXECUTION_ARN_PREFIX, FUNCTION_ARN_PREFIX } from "./arns.ts";
import { unlessStopped } from "./lambda.ts";

/** Node fires a longer timer at once. Ending a wait early is harmless, as Route then starts another. */
export const LONGEST_WAIT_SECONDS = 24 * 24 * 3600;

// The interpreter needs this, and Node 20 lacks it.
(Promise as { withResolvers?: unknown }).withResolvers ??= () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
};

export type Invoke = (name: StateFunction, payload: unknown, signal: AbortSignal) => Promise<unknown>;
/** For each live task token, what ends its wait. */
export type Waits = Map<string, (output: unknown) => void>;
export type Run = Pick<ReturnType<StateMachine["run"]>, "result" | "eventLogs" | "abort">;

type TaskHandlers = NonNullable<NonNullable<RunOptions["overrides"]>["taskResourceLocalHandlers"]>;

function taskResources({ States }: Pick<StateMachineDefinition, "States">): [state: string, resource: string][] {
  return Object.entries(States).flatMap(([name, state]): [string, string][] => {
    if (state.Type === "Parallel") return state.Branches.flatMap(taskResources);
    return state.Type === "Task" ? [[name, state.Resource]] : [];
  });
}

/** Runs one execution on the interpreter, and gives it the Lambda integration and task tokens that it lacks. */
export function runExecution(
  definition: StateMachineDefinition,
  name: string,
  input: unknown,
  { invoke, waits }: { invoke: Invoke; waits: Waits },
): Run {
  const stopped = new AbortController();
  const task = { Token: randomUUID() };
  let liveToken = "";
  let waitOver = new AbortController();

  async function call(arn: string, payload: unknown): Promise<unknown> {
    const output = await invoke(arn.slice(FUNCTION_ARN_PREFIX.length) as StateFunction, payload, stopped.signal);
    if (isObject(output) && Number(output.seconds) > LONGEST_WAIT_SECONDS) output.seconds = LONGEST_WAIT_SECONDS;
    return output;
  }

  async function callAndWait(request: unknown): Promise<unknown> {
    const { FunctionName, Payload } = request as { FunctionName: string; Payload: unknown };
    liveToken = task.Token;
    task.Token = randomUUID();
    // The answer may come before the function returns.
    const answer = new Promise((resolve) => waits.set(liveToken, resolve));
    await call(FunctionName, Payload);
    return unlessStopped(waitOver.signal, () => answer);
  }

  function endWait(): void {
    waits.delete(liveToken);
    waitOver.abort();
  }

  const handlers = taskResources(definition).map(([state, resource]) => [
    state,
    (payload: unknown) => {
      // The interpreter does not say when a wait times out, but no other state starts until it has.
      endWait();
      if (!resource.endsWith(".waitForTaskToken")) return call(resource, payload);
      if (!stopped.signal.aborted) waitOver = new AbortController();
      return callAndWait(payload);
    },
  ]);
  // A test validates the definition, which would take 95 ms here.
  const run = new StateMachine(definition, { validationOptions: { noValidate: true } }).run(input as never, {
    context: { Execution: { Id: EXECUTION_ARN_PREFIX + name, Name: name }, Task: task },
    overrides: { taskResourceLocalHandlers: Object.fromEntries(handlers) as TaskHandlers },
  });
  return {
    eventLogs: run.eventLogs,
    result: run.result.finally(endWait),
    abort() {
      run.abort();
      stopped.abort();
    },
  };
}
