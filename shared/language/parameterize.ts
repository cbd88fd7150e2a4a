import { canonical, type Json } from "../util/json.ts";
import { resolvePlan } from "./check.ts";
import { splitPlan } from "./split.ts";
import { children, keyName, longInteger, type Node, parseStatement } from "./syntax.ts";
import { isEnding } from "./types.ts";

/** The value of a node that is plain data, written out. */
function literalValue(node: Node | null): Json | undefined {
  const digits = node && longInteger(node);
  if (digits) return digits;
  switch (node?.type) {
    case "Literal":
      return node.regex || node.bigint ? undefined : (node.value as Json);
    case "TemplateLiteral":
      return node.expressions.length ? undefined : (node.quasis[0]?.value.cooked ?? undefined);
    case "UnaryExpression": {
      const value = literalValue(node.argument);
      return node.operator === "-" && typeof value === "number" ? -value : undefined;
    }
    case "ArrayExpression": {
      const items = node.elements.map(literalValue);
      return items.includes(undefined) ? undefined : (items as Json[]);
    }
    case "ObjectExpression": {
      const entries = node.properties.map((item) =>
        item.type === "Property" ? [keyName(item), literalValue(item.value)] : [undefined],
      );
      return entries.some((entry) => entry.includes(undefined)) ? undefined : Object.fromEntries(entries);
    }
    default:
      return undefined;
  }
}

/** A literal in `rows[0]` or `tools["name"]` is part of the plan's shape, not of its data. */
function dataChildren(node: Node): readonly Node[] {
  return node.type === "MemberExpression" ? [node.object] : children(node);
}

function reference(name: string): string {
  return /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(name) ? `params.${name}` : `params[${JSON.stringify(name)}]`;
}

/** Replaces each literal that equals one of `values` with `params.NAME`. Where two are equal, its key decides. */
export function parameterize(text: string, values: Record<string, Json>): string {
  const named = Object.entries(values).map(([name, value]) => ({ name, value: canonical(value) }));
  return splitPlan(text)
    .map((statement) => {
      let rewritten = "";
      let copied = 0;
      const visit = (node: Node, key?: string): void => {
        const literal = literalValue(node);
        const wanted = literal === undefined ? undefined : canonical(literal);
        const equal = named.filter(({ value }) => value === wanted);
        const match = equal.find(({ name }) => name === key) ?? equal[0];
        if (match) {
          const before = statement.text.slice(copied, node.start);
          rewritten += before + (/\w$/.test(before) ? " " : "") + reference(match.name);
          copied = node.end;
        } else if (literal === undefined || typeof literal === "object") {
          for (const child of dataChildren(node)) visit(child, node.type === "Property" ? keyName(node) : undefined);
        }
      };
      const parsed = parseStatement(statement);
      if (parsed) visit(parsed.node);
      return rewritten + statement.text.slice(copied);
    })
    .join("");
}

/** Whether the goal has the value as whole words or a whole number. Chinese has no spaces, so only Latin edges count. */
function appearsIn(goal: string, value: string | number): boolean {
  const text = String(value).trim();
  const escaped = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const before = /^\w/.test(text) ? "(?<!\\w|\\d[.,])" : "";
  const after = /\w$/.test(text) ? "(?!\\w|[.,]\\d)" : "";
  return /[\p{L}\p{N}]/u.test(text) && text.length <= 500 && new RegExp(before + escaped + after, "i").test(goal);
}

/** The strings and numbers in a plan's tool arguments that came from its goal, named after their keys. */
export function suggestParams(text: string, goal: string): Record<string, Json> {
  const { statements, scopes } = resolvePlan(text);
  const found = new Map<string, Json>();
  const add = (key: string, value: Json): void => {
    if ([...found.values()].includes(value)) return;
    let name = key;
    for (let count = 2; found.has(name); count++) name = `${key}${count}`;
    found.set(name, value);
  };
  const visit = (node: Node, inArguments: boolean, key?: string): void => {
    const value = literalValue(node);
    if (typeof value === "string" || typeof value === "number") {
      if (inArguments && key !== undefined && appearsIn(goal, value)) add(key, value);
    } else if (node.type === "CallExpression") {
      const isTool = scopes.missingTool(node) !== undefined && !isEnding(scopes.toolName(node.callee) ?? "");
      for (const child of children(node)) visit(child, isTool);
    } else {
      for (const child of dataChildren(node)) visit(child, inArguments, node.type === "Property" ? keyName(node) : key);
    }
  };
  for (const { node } of statements) visit(node, false);
  return Object.fromEntries(found);
}
