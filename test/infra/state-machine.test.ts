import { SendTaskSuccessCommand, StopExecutionCommand } from "@aws-sdk/client-sfn";
import { expect, test, vi } from "vitest";
import { readStates } from "../../infra/local/state-history.ts";
import { runOfExecution } from "../../shared/runtime/executions.ts";
import type { StateInput } from "../../shared/runtime/state-input.ts";
import { digest, scriptedRuntime } from "./scripted-runtime.ts";

const never = () => new Promise(() => {});
const failureIn = (hop?: StateInput) =>
  (hop?.state as { failure?: { Error: string; Cause: string } } | undefined)?.failure;

test("a task goes through Route, Plan beside Execute, and Summarize, and its states are kept", async () => {
  const replies = { route: "plan", plan: "route", execute: "summarize", summarize: "done" };
  const hops: StateInput[] = [];
  const { run, calls, dataDir, events } = await scriptedRuntime((name, hop) => {
    hops.push(hop);
    return digest(replies[name as keyof typeof replies]);
  });
  const { status, output } = await run();
  expect([status, JSON.parse(output ?? "")]).toEqual(["SUCCEEDED", digest("done")]);
  expect(calls).toEqual(["route", "plan", "execute", "summarize"]);
  expect(hops.slice(0, 2)).toEqual([
    { execution: "t1-1", state: {}, action: "route" },
    { execution: "t1-1", state: digest("plan") },
  ]);
  const states = await readStates(dataDir, runOfExecution("t1-1").taskId);
  expect(states.map(({ name }) => name).filter((name) => name !== "Next?")).toEqual([
    "Route",
    "Plan",
    "Execute the plan",
    "Plan and execute",
    "Summarize",
    "Done",
  ]);
  expect(states[0]).toMatchObject({ execution: "t1-1", output: digest("plan"), time: expect.stringMatching(/Z$/) });
  expect(await readStates(dataDir, "../other")).toEqual([]);
  expect(events).toEqual([{ action: "sweep", everything: true }]);
});

test("a failed task is a failed execution with its cause, and the events function hears of it", async () => {
  const error = { code: "bad_key", message: "The key was refused." };
  const { run, events } = await scriptedRuntime(() => digest("done", { error }));
  expect(await run()).toMatchObject({ status: "FAILED", error: error.code, cause: error.message });
  await vi.waitFor(() =>
    expect(events[1]).toMatchObject({ source: "aws.states", detail: { name: "t1-1", status: "FAILED" } }),
  );
});

test("a plan that dies is abandoned while Execute runs on, even if abandoning fails", async () => {
  let abandoned: StateInput | undefined;
  const { run } = await scriptedRuntime(async (name, hop) => {
    if (name === "route") return digest("plan");
    if (name === "execute") return vi.waitUntil(() => abandoned && digest("done"));
    if (name === "abandon") abandoned = hop;
    throw new TypeError(`${name} broke`);
  });
  expect((await run()).status).toBe("SUCCEEDED");
  expect(failureIn(abandoned)?.Error).toBe("TypeError");
  expect(JSON.parse(failureIn(abandoned)?.Cause ?? "")).toMatchObject({ errorMessage: "plan broke" });
});

test.each(["plan", "execute", "summarize"])("a time-out after '%s' goes to Recover", async (next) => {
  let recovered: StateInput | undefined;
  const { run } = await scriptedRuntime(
    (name, hop) => {
      if (name === "recover") recovered = hop;
      if (name === "execute" || name === "summarize") return never();
      return digest(name === "route" ? next : "done");
    },
    { timeoutsMs: { execute: 20, summarize: 20 } },
  );
  expect((await run()).status).toBe("SUCCEEDED");
  expect(failureIn(recovered)?.Error).toBe("Sandbox.Timedout");
});

test("Route is tried again after an error", async () => {
  const { run, calls } = await scriptedRuntime(() => (calls.length > 1 ? digest("done") : Promise.reject("no")));
  expect([(await run()).status, calls]).toEqual(["SUCCEEDED", ["route", "route"]]);
});

test("output past 256 KiB fails the execution", async () => {
  const { run } = await scriptedRuntime(() => digest("done", { answer: "字".repeat(90_000) }));
  expect(await run()).toMatchObject({ status: "FAILED", error: "States.DataLimitExceeded" });
});

test("a wait of a year holds until its token comes back, and the token works once", async () => {
  let taskToken: string | undefined;
  const { start, ended, client, calls } = await scriptedRuntime((name, hop) => {
    if (name === "wait") taskToken = hop.token;
    return digest(taskToken ? "done" : "ask", { seconds: 31_000_000 });
  });
  const arn = await start();
  await vi.waitUntil(() => taskToken);
  await new Promise((resolve) => setTimeout(resolve, 50));
  expect(calls).toEqual(["route", "wait"]);
  const wake = () => client.send(new SendTaskSuccessCommand({ taskToken, output: "{}" }));
  await wake();
  expect((await ended(arn)).status).toBe("SUCCEEDED");
  await expect(wake()).rejects.toMatchObject({ name: "TaskDoesNotExist" });
});

test("a wait that fails or times out, and a back-off, each return to Route with no failure set", async () => {
  const routes: StateInput[] = [];
  const tokens: (string | undefined)[] = [];
  const { run, client } = await scriptedRuntime((name, hop) => {
    if (name === "route") return digest(["ask", "ask", "sleep", "done"][routes.push(hop) - 1] as string);
    if (tokens.push(hop.token) === 1) throw new Error("no table");
  });
  expect((await run()).status).toBe("SUCCEEDED");
  expect(routes.slice(1).map(({ state }) => state)).toEqual([digest("ask"), digest("ask"), digest("sleep")]);
  expect(new Set(tokens).size).toBe(2);
  const late = client.send(new SendTaskSuccessCommand({ taskToken: tokens[1], output: "{}" }));
  await expect(late).rejects.toMatchObject({ name: "TaskDoesNotExist" });
});

test("a name starts one execution, and a stopped one runs no further state", async () => {
  const { start, describe, client, calls, events } = await scriptedRuntime((name) =>
    name === "route" ? digest("plan") : never(),
  );
  const executionArn = await start();
  expect(await start()).toBe(executionArn);
  await expect(start("t1-1", "[]")).rejects.toMatchObject({ name: "ExecutionAlreadyExists" });
  await expect(start("a/b")).rejects.toMatchObject({ name: "InvalidName" });
  await expect(start("t2-1", "{")).rejects.toMatchObject({ name: "InvalidExecutionInput" });
  await expect(describe(`${executionArn}0`)).rejects.toMatchObject({ name: "ExecutionDoesNotExist" });

  await client.send(new StopExecutionCommand({ executionArn, cause: "By hand" }));
  expect(await describe(executionArn)).toMatchObject({ status: "ABORTED", cause: "By hand" });
  await expect(start()).rejects.toMatchObject({ name: "ExecutionAlreadyExists" });
  expect(calls).toEqual(["route", "plan", "execute"]);
  expect(events[1]).toMatchObject({ detail: { status: "ABORTED" } });
});
