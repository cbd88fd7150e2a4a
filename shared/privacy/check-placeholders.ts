import { parsePlan } from "../language/split.ts";
import { assignmentOf, dottedName, lineOf, type Node, rootOf, walk } from "../language/syntax.ts";
import { LANGUAGE_CALLS } from "../language/types.ts";
import { ErrandError } from "../util/errors.ts";
import { placeholderError, placeholderIn } from "./placeholders.ts";
import type { Redactor } from "./redact.ts";

/** These pass a value on, or drop it, without looking at it. */
const CARRIERS = new Set([
  "ArrayExpression",
  "AwaitExpression",
  "ExpressionStatement",
  "ObjectExpression",
  "Property",
  "SpreadElement",
  "TemplateLiteral",
]);

/**
 * A plan may hand a placeholder to a call, where the gate restores or refuses it. Any other use, such as a comparison,
 * would work on the placeholder and not on the value.
 */
export function checkPlaceholders(plan: string, secretNames: string[], isTool: (name: string) => boolean): void {
  if (!placeholderIn(plan, secretNames)) return;
  const holders = new Map<string, string>();
  const parents = new Map<Node, Node | undefined>();

  const isCallOut = (callee: Node): boolean => {
    const name = dottedName(callee) ?? "";
    return isTool(name) || LANGUAGE_CALLS.some((call) => call === name) || dottedName(rootOf(callee)) === "tools";
  };
  const isOnlyPassedOn = (node: Node, placeholder: string): boolean => {
    const parent = parents.get(node);
    if (!parent) return true;
    if (parent.type === "CallExpression") return isCallOut(parent.callee);
    if (parent.type === "ReturnStatement") return parents.get(parent) === undefined;
    const { target } = assignmentOf(parent) ?? {};
    if (target?.type === "Identifier") holders.set(target.name, placeholder);
    if (target) return target.type === "Identifier";
    const joinsText = parent.type === "BinaryExpression" && parent.operator === "+" && isText(parent);
    return (joinsText || CARRIERS.has(parent.type)) && isOnlyPassedOn(parent, placeholder);
  };
  const placeholderOf = (node: Node): string | undefined => {
    if (node.type === "Identifier") return holders.get(node.name);
    const text = node.type === "TemplateElement" ? node.value.raw : node.type === "Literal" && node.raw;
    return text ? placeholderIn(text, secretNames) : undefined;
  };

  for (const statement of parsePlan(plan)) {
    walk(statement.node, (node, parent) => void parents.set(node, parent));
    walk(statement.node, (node) => {
      const placeholder = placeholderOf(node);
      if (placeholder && !isOnlyPassedOn(node, placeholder))
        throw placeholderError("plan_error", `Line ${lineOf(node)}: The plan computes with ${placeholder}.`);
    });
  }
}

/** Whether a sum joins words to a value. `placeholder + 1` was meant to add. */
function isText(node: Node): boolean {
  if (node.type === "BinaryExpression") return isText(node.left) || isText(node.right);
  if (node.type === "Literal") return typeof node.value === "string" && !/^\[[^\]]*\]$/.test(node.value);
  return node.type === "TemplateLiteral";
}

/** A workflow is stored as plain text and outlives its task, so it can hold neither a secret nor a placeholder. */
export function checkStorable(plan: string, redactor: Redactor): string {
  const placeholder = placeholderIn(redactor.text(plan), redactor.names);
  if (!placeholder) return plan;
  throw new ErrandError(
    "bad_request",
    `A saved workflow cannot hold ${placeholder}, or the value that it hides. Pass the value in params, or have the tool read it with secret().`,
  );
}
