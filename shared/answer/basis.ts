import { valuesLeftBy } from "../prompt/results.ts";
import type { HandlerContext } from "../runtime/context.ts";
import type { Journal } from "../store/journal.ts";
import { isSuperseded } from "../task/file-changes.ts";
import {
  isSettled,
  lineageOf,
  planText,
  type Round,
  roundOf,
  type StepState,
  stepsOf,
  type TaskState,
  threadOf,
} from "../task/state.ts";
import { traitsOf } from "../tools/traits.ts";
import { fingerprint, isObject, type Json, type JsonObject } from "../util/json.ts";
import { asText } from "../util/text.ts";
import { sliceOf } from "./slice.ts";

export function isSpreadsheet(format: Json | undefined): boolean {
  return format === "xlsx" || format === "csv";
}

/** The steps of the plans that were not taken back, in the order of their text, and each agent's after it. */
function standingSteps(state: TaskState, parent?: string): StepState[] {
  const own = threadOf(state, parent).flatMap((round) => stepsOf(state, round).sort((a, b) => a.line - b.line));
  const parents = new Set(state.rounds.map((round) => round.parent));
  return [...new Set(own)].flatMap((step) => [step, ...(parents.has(step.id) ? standingSteps(state, step.id) : [])]);
}

/** What may have shaped a line of a plan. A model may have copied a figure from any earlier round. */
function stepsBehind(state: TaskState, round: Round, target: number | "ending"): StepState[] {
  const earlier = threadOf(state, round.parent).filter((each) => each.round < round.round);
  const variables = [...valuesLeftBy(state, earlier).keys()];
  const feeds = round.form === "plan" ? sliceOf(planText(round), variables, target) : () => false;
  const own = stepsOf(state, round).filter((step) => step.round !== round.round || feeds(step.line));
  return [...earlier.flatMap((each) => stepsOf(state, each)), ...own];
}

/** The steps that a step's arguments rest on, through the agents and workflows that it works for. */
function stepsBehindStep(state: TaskState, step: StepState): StepState[] {
  return lineageOf(state, step).flatMap(({ round, line }) => stepsBehind(state, roundOf(state, round), line));
}

/** The report that `output` asks for rests on the report that it repeats, or else on the answer. */
async function stepsBehindOwed(ctx: HandlerContext, args: JsonObject): Promise<StepState[]> {
  const { state } = ctx.journal;
  const original = (await reportsOf(ctx)).findLast((report) => report.args.title === args.title);
  if (original) return stepsBehindStep(state, original.step);
  const last = threadOf(state).findLast(({ by }) => by !== "system");
  return [
    ...(last ? stepsBehind(state, last, "ending") : []),
    ...(isSpreadsheet(args.format) ? await unreportedQueries(ctx) : []),
  ];
}

/** The task's queries that went into none of its plans' reports. */
export async function unreportedQueries(ctx: HandlerContext): Promise<StepState[]> {
  const { manifest } = ctx.services;
  const { state } = ctx.journal;
  const behind = (await reportsOf(ctx)).flatMap(({ step }) => stepsBehindStep(state, step));
  const reported = new Set(await readsAmong(ctx, behind));
  return standingSteps(state).filter((step) => {
    const { reads } = traitsOf(manifest, step);
    const isQuery = step.output && (reads === "tables" || reads === "database");
    return isQuery && !reported.has(step) && !isSuperseded(manifest, state, step);
  });
}

/** The reports that plans have made. */
export function reportsOf({ services, journal }: HandlerContext): Promise<{ step: StepState; args: JsonObject }[]> {
  const { state } = journal;
  const made = [...state.steps.values()].filter(
    (step) =>
      traitsOf(services.manifest, step).makes === "report" && step.output && roundOf(state, step.round).by !== "system",
  );
  return Promise.all(made.map(async (step) => ({ step, args: await journal.load<JsonObject>(step.args) })));
}

const wordsIn = (text: string): string => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ")} `;

/** Adds the work of agents among the steps, and what went into a file that one step wrote and another read. */
async function readsAmong(
  { services: { manifest }, journal }: HandlerContext,
  steps: StepState[],
): Promise<StepState[]> {
  const { state } = journal;
  const all = standingSteps(state);
  const written = new Map<StepState, string[]>();
  for (const step of all) {
    if (traitsOf(manifest, step).makes !== "file" || !step.output) continue;
    const { id = "", name = "" } = await journal.load<{ id?: string; name?: string }>(step.output);
    written.set(step, [id, name.replace(/\.\w+$/, "")].map(wordsIn));
  }
  const found = new Set(steps);
  for (const step of found) {
    for (const each of all) if (each.parent === step.id) found.add(each);
    if (written.size === 0 || !traitsOf(manifest, step).reads) continue;
    const args = await journal.load<JsonObject>(step.args);
    const asked = wordsIn(Object.values(args).map(asText).join(" "));
    for (const [writer, names] of written) {
      if (!names.some((name) => asked.includes(name))) continue;
      written.delete(writer);
      for (const each of stepsBehindStep(state, writer)) found.add(each);
    }
  }
  return all.filter((step) => found.has(step) && traitsOf(manifest, step).reads);
}

export function notesIn(result: Json | undefined): string[] {
  return isObject(result) && Array.isArray(result.notes) ? result.notes.filter((note) => typeof note === "string") : [];
}

/** What was noted of the queries and files that a report in the making rests on. */
export async function notesBehindReport(ctx: HandlerContext, args: JsonObject): Promise<string[]> {
  const { services, journal } = ctx;
  const { state } = journal;
  const steps = [...state.steps.values()];
  if (!steps.some((step) => traitsOf(services.manifest, step).reads)) return [];
  const running = steps.filter((step) => traitsOf(services.manifest, step).makes === "report" && !isSettled(step));
  // A call's arguments differ from its step's if a title was trimmed or a mask restored.
  const exact = running.filter(({ tool, hash }) => hash === fingerprint(tool, args));
  const calls = exact.length > 0 ? exact : running;
  const behind = await Promise.all(
    calls.map((step) =>
      roundOf(state, step.round).by === "system" ? stepsBehindOwed(ctx, args) : stepsBehindStep(state, step),
    ),
  );
  const reads = await readsAmong(ctx, behind.flat());
  const outdated = await outdatedNotes(ctx);
  return (await journal.hider()).value((await notesOf(journal, reads)).filter((note) => !outdated.includes(note)));
}

async function notesOf(journal: Journal, steps: StepState[]): Promise<string[]> {
  const notes = new Set<string>();
  for (const { output } of steps) {
    for (const note of notesIn(output && (await journal.loadRedacted(output)))) notes.add(note);
  }
  return [...notes];
}

/** The notes of tables as they were before they were loaded again, which only superseded calls gave. */
export async function outdatedNotes({ services: { manifest }, journal }: HandlerContext): Promise<string[]> {
  const { state } = journal;
  const reads = [...state.steps.values()].filter(
    (step) => traitsOf(manifest, step).reads || traitsOf(manifest, step).makes === "table",
  );
  const superseded = new Set(reads.filter((step) => isSuperseded(manifest, state, step)));
  const notes = await notesOf(journal, [...superseded]);
  if (notes.length === 0) return [];
  const current = reads.filter((step) => !superseded.has(step));
  const standing = await notesOf(journal, current);
  return notes.filter((note) => !standing.includes(note));
}
