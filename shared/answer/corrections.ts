import { planGraph } from "../language/graph.ts";
import type { Journal } from "../store/journal.ts";
import { lineageOf, planText, type Round, roundOf, type StepState, type TaskState, wasMade } from "../task/state.ts";
import { canonical, isObject, type Json } from "../util/json.ts";

// A later call of a tool may mend one that failed, or be for the next item. Where anything points to the second, the
// failed write counts as undone: a task that fails wrongly is looked at, and one that succeeds wrongly is not.

type Fields = Map<string, Json>;
/** For each value that a tool returned: where in that tool's results it stood, and when it first did. */
type Places = Map<string, Map<string, number>>;

/** Pairs failed writes with the later calls of the same tool that stand in for them. */
export async function findCorrections(journal: Journal, failed: StepState[]): Promise<Map<StepState, StepState>> {
  const { state } = journal;
  const corrections = new Map<StepState, StepState>();
  let places: Places | undefined;
  for (const tool of new Set(failed.map((step) => step.tool))) {
    const made = [...state.steps.values()].filter((step) => step.tool === tool && step.writes && wasMade(step));
    const holders = new Map<string, StepState[]>();
    for (const step of made)
      for (const field of await fieldsOf(journal, step)) {
        const key = canonical(field);
        holders.set(key, [...(holders.get(key) ?? []).slice(0, 1), step]);
      }
    for (const step of failed.filter((each) => each.tool === tool)) {
      const fields = await fieldsOf(journal, step);
      // Among several calls, a correction must keep a value that no other call that was made has.
      const later = [made, ...[...fields].map((field) => holders.get(canonical(field)) ?? [])].find(
        (calls) =>
          calls.length === 1 &&
          wasPlannedAfter(state, calls[0] as StepState, step) &&
          (made.length > 1 || isOnlyCall(state, step)),
      )?.[0];
      if (!later) continue;
      places ??= await placesOfResults(journal);
      const changes = [...(await fieldsOf(journal, later))].filter(
        (field) => holders.get(canonical(field))?.[0] === later,
      );
      const isNextItem = changes.some(([name, value]) =>
        wereBothAtHand(state, places as Places, step, [fields.get(name), value]),
      );
      if (!isNextItem) corrections.set(step, later);
    }
  }
  return corrections;
}

async function fieldsOf(journal: Journal, step: StepState): Promise<Fields> {
  return new Map(leavesWithPaths(await journal.load(step.args), "", true));
}

function leavesWithPaths(value: Json, path: string, keepIndexes: boolean): [string, Json][] {
  if (Array.isArray(value))
    return value.flatMap((item, at) => leavesWithPaths(item, `${path}[${keepIndexes ? at : ""}]`, keepIndexes));
  if (!isObject(value)) return [[path, value]];
  return Object.entries(value).flatMap(([key, item]) => leavesWithPaths(item, `${path}.${key}`, keepIndexes));
}

/** Whether the model that asked for `later` had been told how the plan behind `failed` went. */
function wasPlannedAfter(state: TaskState, later: StepState, failed: StepState): boolean {
  const planned = roundsBehind(state, later).at(-1) as Round;
  return lineageOf(state, failed).some(({ parent, round }) => parent === planned.parent && round < planned.round);
}

/** The step's round, and those that called it, up to the first that a model wrote. */
function roundsBehind(state: TaskState, step: StepState): Round[] {
  const rounds = lineageOf(state, step).map(({ round }) => roundOf(state, round));
  return rounds.slice(0, rounds.findIndex(({ by }) => by === "model") + 1 || undefined);
}

/** Whether its plan meant to call the tool just once. */
function isOnlyCall(state: TaskState, step: StepState): boolean {
  return lineageOf(state, step)
    .slice(0, roundsBehind(state, step).length)
    .every(
      ({ site, round, tool }) =>
        !site.includes("[") &&
        planGraph(planText(roundOf(state, round))).filter((call) => call.tool === tool).length <= 1,
    );
}

async function placesOfResults(journal: Journal): Promise<Places> {
  const places: Places = new Map();
  for (const { tool, output, writes, endedAt = 0 } of journal.state.steps.values()) {
    if (!output || writes) continue;
    for (const [place, value] of leavesWithPaths(await journal.load(output), tool, false)) {
      const seen = places.get(String(value)) ?? new Map<string, number>();
      places.set(String(value), seen.set(place, seen.get(place) ?? endedAt));
    }
  }
  return places;
}

/** Two values that stood side by side before the failure, in the request, the plan or a list, name two items. */
function wereBothAtHand(state: TaskState, places: Places, failed: StepState, values: (Json | undefined)[]): boolean {
  const [one, other] = values.flatMap((value) => (/^(string|number)$/.test(typeof value) ? String(value) : []));
  if (!one || !other || one === other) return false;
  const { input = "", params = {} } = state.task.request;
  const plans = isOnlyCall(state, failed) ? [] : roundsBehind(state, failed).map(planText);
  const text = [input, JSON.stringify(params), ...plans].join("\n");
  const wasRead = (value: string, place: string): boolean =>
    (places.get(value)?.get(place) ?? Number.POSITIVE_INFINITY) <= (failed.endedAt ?? 0);
  return (
    (names(text, one) && names(text, other)) ||
    [...(places.get(one)?.keys() ?? [])].some((place) => wasRead(one, place) && wasRead(other, place))
  );
}

/** As a whole, and not as a part of a longer word, number or address. */
function names(text: string, value: string): boolean {
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1)) {
    const end = at + value.length;
    if (!/\w[.@-]?$/.test(text.slice(Math.max(0, at - 2), at)) && !/^[.@-]?\w/.test(text.slice(end, end + 2)))
      return true;
  }
  return false;
}
