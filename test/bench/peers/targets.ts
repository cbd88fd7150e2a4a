import { DEFAULT_LOOPS } from "./contestants.ts";
import type { Metrics, Row } from "./race.ts";

export const TARGET_HOP_MS = 100;

type Measure = "seconds" | "tokens";
/** `ratio` is the least that the rival's figure may be, over Errand's. Of several rivals, each shape's best counts. */
type Target = { work: string; ours: string; rivals: string[]; shapes: string[]; measure: Measure; ratio: number };

const DEPENDENT = ["chain4", "chain8", "uneven"];
const LOOPS = DEFAULT_LOOPS.map(({ name }) => name);

const TARGETS = (
  [
    ["Dependent work, the plan writes the answer", "errand-plan", LOOPS, DEPENDENT, "seconds", 2.2],
    ["Dependent work, the plan writes the answer", "errand-plan", LOOPS, DEPENDENT, "tokens", 2.3],
    ["Dependent work, the model writes the answer", "errand-model", LOOPS, DEPENDENT, "seconds", 1.6],
    ["Dependent work, the model writes the answer", "errand-model", LOOPS, DEPENDENT, "tokens", 1.6],
    ["Dependent work, against code mode writing the answer", "errand-plan", ["ai-script"], DEPENDENT, "seconds", 1.25],
    ["A saved workflow, against that code mode", "errand-workflow", ["ai-script"], DEPENDENT, "seconds", 1.6],
    ["8 independent calls in a `map`", "errand-plan", LOOPS, ["parallel"], "seconds", 1.8],
    ["One look-up", "errand-plan", LOOPS, ["lookup"], "seconds", 1.1],
    ["The model must read each result (native calls)", "errand-native", LOOPS, ["prose"], "seconds", 1 / 1.25],
    ["One look-up among 200 tools", "errand-plan", LOOPS, ["tools200"], "tokens", 15],
    ["A chain of 4, against the bare `openai` loop", "errand-plan", ["openai"], ["chain4"], "seconds", 2],
  ] as const
).map(([work, ours, rivals, shapes, measure, ratio]) => ({ work, ours, rivals, shapes, measure, ratio }) as Target);

export function tokensOf({ inputTokens, outputTokens }: Metrics): number {
  return inputTokens + outputTokens;
}

/** The geometric mean over the target's shapes. Undefined if a cell that it needs was not run. */
function ratioFor({ ours, rivals, shapes, measure }: Target, rows: Row[], hopMs: number): number | undefined {
  const best = (names: string[], shape: string): number => {
    const cells = rows
      .filter(({ contestant }) => names.includes(contestant.name) && (contestant.hopMs ?? hopMs) === hopMs)
      .flatMap(({ cells }) => cells[shape] ?? []);
    const values = cells.map((cell) => (measure === "seconds" ? cell.seconds : tokensOf(cell)));
    return values.length > 0 ? Math.min(...values) : Number.NaN;
  };
  const product = shapes.reduce((sofar, shape) => (sofar * best(rivals, shape)) / best([ours], shape), 1);
  return Number.isNaN(product) ? undefined : product ** (1 / shapes.length);
}

function inWords(ratio: number, measure: Measure): string {
  if (measure === "tokens") return `${ratio.toFixed(2)}× fewer tokens`;
  return ratio >= 1 ? `${ratio.toFixed(2)}× as fast` : `${(100 / ratio - 100).toFixed(1)}% slower`;
}

export function targetRows(rows: Row[], hops: number[]): string[][] {
  const lines = TARGETS.map((target) => {
    const measured = hops.map((hopMs) => {
      const ratio = ratioFor(target, rows, hopMs);
      return ratio === undefined ? "–" : inWords(ratio, target.measure);
    });
    const judged = ratioFor(target, rows, TARGET_HOP_MS);
    const verdict = judged === undefined ? "not run" : judged >= target.ratio ? "met" : "missed";
    return [target.work, inWords(target.ratio, target.measure), ...measured, verdict];
  });
  return [["Work", "Target", ...hops.map((hopMs) => `Hop ${hopMs}`), `At hop ${TARGET_HOP_MS}`], ...lines];
}
