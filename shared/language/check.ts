import { ErrandError } from "../util/errors.ts";
import { nearNames, onlyNames } from "../util/near-names.ts";
import { Scopes } from "./scope.ts";
import { parsePlan } from "./split.ts";
import {
  children,
  dottedName,
  fieldsRead,
  isFunction,
  lineOf,
  type Node,
  type ParsedStatement,
  rootOf,
  walk,
} from "./syntax.ts";
import { isEnding, LANGUAGE_CALLS } from "./types.ts";
import { refuseUnsupported } from "./unsupported.ts";

type KnownNames = { isTool(name: string): boolean; toolNames: Iterable<string>; variables?: string[] };

type PlanFacts = {
  /** The tools that it names, without the language's own calls. */
  tools: string[];
  /** The fields of `params` that it reads. */
  params: string[];
  /** Whether it holds an `answer` or a top-level `return` of a value. */
  answers: boolean;
  /** For the first name that nothing defines, on which the plan would fail if it got that far. */
  undefinedName?: ErrandError;
};

export function isLanguageCall(name: string): boolean {
  return (LANGUAGE_CALLS as readonly string[]).includes(name);
}

export function resolvePlan(text: string, variables?: string[]): { statements: ParsedStatement[]; scopes: Scopes } {
  const statements = parsePlan(text);
  const scopes = new Scopes(variables);
  for (const { node } of statements) scopes.add(node);
  return { statements, scopes };
}

export function unknownToolError(name: string, line: number, toolNames: Iterable<string>): ErrandError {
  const tools = [...toolNames].filter((tool) => !isLanguageCall(tool));
  const near = nearNames(name, [...tools, ...LANGUAGE_CALLS]) || onlyNames(tools);
  const orVariable = name.includes(".") ? `, and no variable named ${name.split(".")[0]}` : "";
  const hint = near.includes("-") ? ' Call a name that has a hyphen as tools["the-name"](…).' : "";
  return new ErrandError("unknown_tool", `Line ${line}: There is no tool named ${name}${orVariable}.${near}${hint}`);
}

/** The tool that a node calls, or passes on as in `cities.map(weather)`. */
function toolUsed(node: Node, scopes: Scopes, isTool: (name: string) => boolean): string | undefined {
  if (node.type === "CallExpression") return scopes.toolCalled(node, isTool);
  const name = scopes.isUnknown(node) ? scopes.toolName(node) : undefined;
  return name !== undefined && (isTool(name) || isEnding(name)) ? name : undefined;
}

function returnsValue(node: Node): boolean {
  if (node.type === "ReturnStatement") return Boolean(node.argument);
  return !isFunction(node) && children(node).some(returnsValue);
}

/** Finds what can be known to be wrong with a plan before it runs. */
export function checkPlan(text: string, known: KnownNames): PlanFacts {
  const { statements, scopes } = resolvePlan(text, known.variables);
  const isTool = (name: string): boolean => isLanguageCall(name) || known.isTool(name);
  const isParams = (node: Node): boolean => dottedName(node) === "params";
  const used = new Set<string>();
  const params = new Set<string>();
  const excused = new Set<Node>();
  let undefinedName: ErrandError | undefined;
  for (const statement of statements) {
    refuseUnsupported(statement.node, scopes, isTool);
    walk(statement.node, (node, parent) => {
      for (const name of fieldsRead(node, isParams)) if (name !== undefined) params.add(name);
      if (node.type === "UnaryExpression" && node.operator === "typeof") excused.add(node.argument);
      const isPart = parent?.type === "MemberExpression" && node === parent.object && node.type !== "CallExpression";
      const tool = isPart ? undefined : toolUsed(node, scopes, isTool);
      if (tool !== undefined) excused.add(rootOf(node.type === "CallExpression" ? node.callee : node));
      if (node.type === "Identifier" && node.name !== "tools" && scopes.isUnknown(node) && !excused.has(node)) {
        undefinedName ??= new ErrandError(
          "plan_error",
          `Line ${lineOf(node)}: ${node.name} is not defined.${nearNames(node.name, scopes.definedNames())}`,
        );
      }
      if (tool !== undefined) used.add(tool);
      else if (node.type === "CallExpression") {
        const name = scopes.missingTool(node);
        if (name !== undefined) throw unknownToolError(name, lineOf(node), known.toolNames);
      }
    });
  }
  return {
    tools: [...used].filter((name) => !isLanguageCall(name) && known.isTool(name)),
    params: [...params],
    undefinedName,
    answers: used.has("answer") || statements.some(({ node }) => returnsValue(node)),
  };
}
