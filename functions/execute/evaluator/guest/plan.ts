import type { Failure } from "../../../../shared/errors.ts";
import type { Json, JsonObject } from "../../../../shared/json.ts";
import type { GuestOutcome, Site } from "../protocol.ts";
import type { CallOutcome, PlanCall } from "../types.ts";
import type { Control, Path } from "./control.ts";
import type { Faults } from "./faults.ts";
import type { Fiber, Scheduler, Steps } from "./scheduler.ts";
import type { StandIns } from "./stand-ins.ts";

export type PlanSetup = { ordered: [string, boolean][]; globals: string[]; params: JsonObject; variables: JsonObject };

export type PlanRuntime = {
  variables: Record<string, unknown>;
  variable(name: string, line: number): unknown;
  saveVariable(name: string): () => void;
  refusal(failure: Failure): Error;
  add(needs: number[] | "all", body: (path: Path) => Steps): void;
  call(tool: string, args: unknown[], site: Site, path: Path): Steps;
  end(how: string, args: unknown[], line: number): Steps;
  start(setup: PlanSetup): void;
  settle(id: string, outcome: CallOutcome): void;
  seal(): void;
  /** Runs all that can run, and gives the JSON of a PlanOutput. */
  flush(): string;
};

export function createPlan(scheduler: Scheduler, control: Control, faults: Faults, standIns: StandIns): PlanRuntime {
  const { raise, stop } = faults;
  const { stringify } = JSON;
  const globals: Record<string, unknown> = Object.create(null);
  const variables: Record<string, unknown> = Object.create(globals);
  const statements = scheduler.newGroup();
  const pending = new Map<string, { sleepers: Fiber[]; outcome?: CallOutcome }>();
  const uses = new Map<string, number>();
  let ordered = new Map<string, boolean>();
  let issued: string[] = [];
  let sealed = false;
  let outcome: string | undefined;

  function checkValue(value: unknown, key: string, line: number): void {
    standIns.refuseWithheld(value);
    if (typeof value === "function" || (typeof value === "number" && !Number.isFinite(value))) {
      const what = typeof value === "function" ? "a function" : value;
      throw stop(`${key} is ${what}, which cannot be passed on as data.`, { code: "plan_error", line });
    }
    if (typeof value !== "object" || value === null) return;
    for (const name of Object.keys(value)) checkValue((value as JsonObject)[name], `The value of "${name}"`, line);
  }

  /** A site that runs again on the same path, as in a loop's condition, is numbered. */
  function stepId([prefix, suffix]: Path, label: string): string {
    const base = prefix + label + suffix;
    let count = uses.get(base) ?? 0;
    let id = base;
    while (uses.has(id)) id = `${base}[${++count}]`;
    uses.set(id, 0).set(base, count);
    return id;
  }

  function* call(tool: string, args: unknown[], { label, line, title }: Site, path: Path): Steps {
    if (tool === "answer" || tool === "summarize" || (tool === "fail" && !ordered.has(tool)))
      return yield* end(tool, args, line);
    control.ensureCanWait(line);
    if (!ordered.has(tool)) throw raise(`There is no tool named ${tool}.`, { code: "unknown_tool", line }, TypeError);
    if (ordered.get(tool)) yield* scheduler.turn();
    while (args.length && args.at(-1) === undefined) args.pop();
    const id = stepId(path, label);
    const text = stringify({ id, tool, args: args as Json[], line, title } satisfies PlanCall);
    // JSON would turn NaN into null.
    if (text.includes("null")) for (const argument of args) checkValue(argument, "An argument", line);
    const waiting: { sleepers: Fiber[]; outcome?: CallOutcome } = { sleepers: [] };
    pending.set(id, waiting);
    issued.push(text);
    yield* scheduler.sleep(waiting.sleepers);
    const result = waiting.outcome as CallOutcome;
    if ("withheld" in result) return standIns.withhold(id);
    if ("value" in result) {
      standIns.noteResult(result.value, result.supplied && id);
      return result.value;
    }
    const { details, message, ...fields } = result.error;
    const error = (result.fatal ? stop : raise)(message, { code: fields.code, line, callId: id, tool });
    const { message: _message, stack: _stack, ...data } = details ?? {};
    throw Object.assign(error, data, fields);
  }

  function* end(how: string, args: unknown[], line: number): Steps<void> {
    control.ensureCanWait(line);
    yield* scheduler.turn();
    const value = (args.length > 1 && how === "summarize" ? args : args[0]) as Json;
    if (typeof value === "function" && how !== "summarize") checkValue(value, `The argument of ${how}`, line);
    const isReturn = how === "return";
    const answer = (): string => stringify({ kind: "answer", value: value ?? null } satisfies GuestOutcome);
    if (isReturn && args.length) throw faults.ending({ outcome: answer, isReturn });
    if (how === "answer") {
      const text = answer();
      throw faults.ending({ outcome: () => text, isReturn });
    }
    const rest =
      how === "fail"
        ? { kind: "failed", error: { code: "gave_up", message: reasonIn(value) } }
        : JSON.parse(show({ kind: "summarize", explicit: !isReturn, values: value }));
    throw faults.ending({ outcome: () => withVariables(rest), isReturn });
  }

  function reasonIn(value: unknown): string {
    return value instanceof Error ? value.message : String(value ?? "The plan gave up, and gave no reason.");
  }

  function show(value: unknown): string {
    const shown = (part: unknown): unknown => {
      if (standIns.isWithheld(part)) return "(marked done, with no result)";
      if (Array.isArray(part)) return part.map(shown);
      if (part?.constructor !== Object) return part;
      return Object.fromEntries(Object.entries(part).map(([name, each]) => [name, shown(each)]));
    };
    return stringify(standIns.any ? shown(value) : value);
  }

  function withVariables(rest: object): string {
    const fields = Object.entries(variables).flatMap(([name, value]) => {
      try {
        const text = show(value);
        return text === undefined ? [] : `${stringify(name)}:${text}`;
      } catch {
        // It holds a cycle.
        return [];
      }
    });
    return `{"variables":{${fields.join()}},${stringify(rest).slice(1)}`;
  }

  function failed(error: unknown): string {
    if (faults.isEnding(error)) {
      try {
        return error.outcome();
      } catch (fault) {
        return failed(fault);
      }
    }
    const { code = "plan_error", line, callId, unfitCallId, tool } = faults.originOf(error) ?? {};
    const { message = error, stack } = Object(error) as { message?: unknown; stack?: unknown };
    let text = typeof message === "string" ? message : (stringify(message) ?? "undefined was thrown");
    if (callId !== undefined) text = `${tool} failed: ${text}`;
    const trace = faults.originOf(error) && unfitCallId === undefined ? undefined : String(stack);
    return withVariables({ kind: "failed", error: { code, message: text, stack: trace }, line, callId, unfitCallId });
  }

  return {
    variables,
    call,
    end,
    variable(name, line) {
      if (name in variables) return variables[name];
      throw raise(`${name} is not defined.`, { code: "plan_error", line }, ReferenceError);
    },
    saveVariable(name) {
      const [existed, value] = [Object.hasOwn(variables, name), variables[name]];
      return () => {
        if (existed) variables[name] = value;
        else delete variables[name];
      };
    },
    refusal: ({ code, message }) => stop(message, { code }),
    add(needs, body) {
      function* run(): Steps<void> {
        yield* needs === "all" ? scheduler.turn() : scheduler.after(needs);
        yield* body(["", ""]);
      }
      scheduler.spawn(statements, run());
    },
    start(setup) {
      ordered = new Map(setup.ordered);
      for (const name of setup.globals) globals[name] = Reflect.get(globalThis, name);
      globals.params = setup.params;
      globals.console = new Proxy({}, { get: () => () => {} });
      // Every call already gives its result, so these have only values to deal with.
      globals.Promise = {
        all: (values: unknown[]) => [...values],
        allSettled: (values: unknown[]) => [...values].map((value) => ({ status: "fulfilled", value })),
        resolve: (value: unknown) => value,
        reject(reason: unknown) {
          throw reason;
        },
      };
      Object.assign(variables, setup.variables);
      // No user should be shown "[object Object]".
      Object.defineProperty(Object.prototype, "toString", {
        value(this: unknown) {
          return stringify(this);
        },
      });
    },
    settle(id, result) {
      const waiting = pending.get(id);
      if (!waiting) return;
      pending.delete(id);
      waiting.outcome = result;
      scheduler.wake(waiting.sleepers);
    },
    seal() {
      sealed = true;
    },
    flush() {
      scheduler.runReady();
      const first = statements.fibers[statements.failedAt];
      const isOver = faults.isEnding(first?.result) || (sealed && statements.ended === statements.fibers.length);
      if (outcome === undefined && isOver) {
        outcome = first ? failed(first.result) : withVariables({ kind: "summarize", explicit: false });
      }
      const calls = issued.join();
      issued = [];
      return `{"calls":[${calls}]${outcome === undefined ? "" : `,"outcome":${outcome}`}}`;
    },
  };
}
