import { isLanguageCall } from "./check.ts";
import { type Binding, Scopes } from "./scope.ts";
import { StatementSplitter } from "./split.ts";
import { callSites, UniqueNames } from "./steps.ts";
import {
  assignmentOf,
  type CallNode,
  children,
  isFunction,
  lineOf,
  methodName,
  type Node,
  type ParsedStatement,
  parseStatement,
  rootOf,
  targetsOf,
} from "./syntax.ts";
import { isEnding } from "./types.ts";

export type PlanStep = { id: string; tool: string; title?: string; line: number; after: string[] };

/** The statements that come before the first fault, if there is one. */
function readableStatements(text: string): ParsedStatement[] {
  const splitter = new StatementSplitter();
  const statements: ParsedStatement[] = [];
  try {
    for (const take of [() => splitter.push(text), () => splitter.end()]) {
      for (const statement of take()) statements.push(...[parseStatement(statement) ?? []].flat());
    }
  } catch {
    // A plan that is wrong or still streaming is shown as far as it goes.
  }
  return statements;
}

function toolOf(call: CallNode, scopes: Scopes): string | undefined {
  const looksLikeTool = (name: string): boolean =>
    isLanguageCall(name) ||
    scopes.missingTool(call) !== undefined ||
    (call.callee.type === "Identifier" && !scopes.isGlobal(call.callee)) ||
    scopes.bindingOf(rootOf(call.callee))?.values[0] === call;
  const tool = scopes.toolCalled(call, looksLikeTool);
  // With no list of tools at hand, a tool named `fail` is told from the ending by its named arguments.
  const isStep = tool === "fail" && call.arguments[0]?.type === "ObjectExpression";
  return tool !== undefined && isEnding(tool) && !isStep ? undefined : tool;
}

/** A plan's call sites, each with the steps whose results decide its arguments or whether it runs. For display only. */
export function planGraph(text: string): PlanStep[] {
  const statements = readableStatements(text);
  const scopes = new Scopes();
  for (const { node } of statements) scopes.add(node);

  const steps = new Map<Node, PlanStep>();
  const names = new UniqueNames();
  for (const { call, variable, title } of statements.flatMap(callSites)) {
    const tool = toolOf(call, scopes);
    if (tool === undefined) continue;
    steps.set(call, { id: names.next(variable ?? tool), tool, ...(title && { title }), line: lineOf(call), after: [] });
  }

  const stepsById = new Map([...steps.values()].map((step) => [step.id, step]));
  const sources = new Map<Binding | undefined, string[]>();
  const feed = (target: Node, ids: string[]): void => {
    for (const each of targetsOf(target)) {
      const binding = scopes.bindingOf(rootOf(each));
      if (binding) sources.set(binding, union(sources.get(binding) ?? [], ids));
    }
  };
  /** Gives the steps that a node's value comes from. `context` holds those that decide whether it runs. */
  const trace = (node: Node, context: string[]): string[] => {
    const step = steps.get(node);
    if (step && node.type === "CallExpression") {
      step.after = union(context, ...node.arguments.map((argument) => trace(argument, context)));
      step.after = step.after.filter((id) => id !== step.id);
      return [step.id];
    }
    if (node.type === "Identifier") return sources.get(scopes.bindingOf(node)) ?? [];
    const assignment = assignmentOf(node);
    const branches = /^(If|Switch|While|For\w*)Statement$|^(Conditional|Logical)Expression$/.test(node.type);
    let ids: string[] = [];
    let deciding = context;
    for (const child of children(node)) {
      if (child === assignment?.target || (node.type === "ForOfStatement" && child === node.left)) continue;
      const decides = branches && !/Statement$|^SwitchCase$/.test(child.type) && ids.length === 0;
      ids = union(
        ids,
        trace(child, isFunction(child) && node.type === "CallExpression" ? union(context, ids) : deciding),
      );
      if (decides) deciding = union(context, ids);
    }
    // What a callback's steps return takes the place of the list that it ran over.
    if (node.type === "CallExpression" && isFunction(node.arguments[0])) {
      const replaced = new Set(ids.flatMap((id) => stepsById.get(id)?.after ?? []));
      ids = ids.filter((id) => !replaced.has(id));
    }
    if (assignment) feed(assignment.target, ids);
    if (node.type === "CallExpression" && /^(push|unshift|add|set)$/.test(methodName(node) ?? ""))
      feed(node.callee, ids);
    return ids;
  };
  for (const { node } of statements) trace(node, []);
  return [...steps.values()];
}

function union(...lists: string[][]): string[] {
  return [...new Set(lists.flat())];
}
