import { resolvePlan } from "../language/check.ts";
import type { Binding, Scopes } from "../language/scope.ts";
import {
  assignmentOf,
  children,
  isFunction,
  lastLineOf,
  lineOf,
  methodName,
  type Node,
  rootOf,
  targetsOf,
  walk,
  withoutAwait,
} from "../language/syntax.ts";
import { isEnding } from "../language/types.ts";
import { ErrandError } from "../util/errors.ts";

/** A top-level statement, with the variables that it mentions and those that it may change. */
type Effects = { first: number; last: number; reads: Set<Binding>; writes: Set<Binding>; ends: boolean };

function effectsOf(statement: Node, scopes: Scopes): Effects {
  const reads = new Set<Binding>();
  const writes = new Set<Binding>();
  const add = (to: Set<Binding>, node: Node): void => {
    const binding = scopes.bindingOf(node);
    if (binding?.defined && binding.serial === undefined) to.add(binding);
  };
  let ends = false;
  walk(statement, (node) => {
    add(reads, node);
    const target = assignmentOf(node)?.target;
    for (const each of target ? targetsOf(target) : []) add(writes, rootOf(each));
    if (node.type !== "CallExpression") return;
    if (/^(?:push|unshift|splice|add|set)$/.test(methodName(node) ?? "")) add(writes, rootOf(node.callee));
    ends ||= node.callee.type === "Identifier" && isEnding(node.callee.name);
  });
  const root = statement.type === "ExpressionStatement" ? withoutAwait(statement.expression) : statement;
  const callsTool = root.type === "CallExpression" && scopes.isUnknown(root.callee);
  const isPlain = callsTool || /Declaration$|^AssignmentExpression$|^ReturnStatement$/.test(root.type);
  return {
    first: lineOf(statement),
    last: lastLineOf(statement),
    reads,
    // A loop, or a call of the plan's own function, may change whatever it can reach.
    writes: isPlain ? writes : reads,
    ends: ends || returnsFrom(statement),
  };
}

function returnsFrom(node: Node): boolean {
  return !isFunction(node) && (node.type === "ReturnStatement" || children(node).some(returnsFrom));
}

/** None, if the text does not parse: it was cut short, or a secret was taken out of it. */
function statementsOf(plan: string, variables: string[]): Effects[] {
  try {
    const { statements, scopes } = resolvePlan(plan, variables);
    return statements.map(({ node }) => effectsOf(node, scopes));
  } catch (error) {
    if (error instanceof ErrandError) return [];
    throw error;
  }
}

/**
 * A backward slice: whether a line's values may reach the target line, or the plan's ending. It works on whole
 * statements, and errs towards yes.
 */
export function sliceOf(plan: string, variables: string[], target: number | "ending"): (line: number) => boolean {
  const all = statementsOf(plan, variables);
  const holds = ({ first, last }: Effects, line: number): boolean => first <= line && line <= last;
  const slice = new Set(all.filter((each) => (target === "ending" ? each.ends : holds(each, target))));
  if (slice.size === 0) return () => true;
  for (const { reads } of slice) {
    for (const each of all) if ([...each.writes].some((binding) => reads.has(binding))) slice.add(each);
  }
  return (line) => [...slice].some((each) => holds(each, line));
}
