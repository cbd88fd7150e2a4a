import { type AnyNode, type Comment, type Options, Parser, type Position } from "acorn";
import { ErrandError } from "../util/errors.ts";
import type { Statement } from "./types.ts";

export type Node = AnyNode;
export type NodeOf<Type extends Node["type"]> = Extract<Node, { type: Type }>;
export type CallNode = NodeOf<"CallExpression">;
export type FunctionNode = NodeOf<"FunctionDeclaration" | "FunctionExpression" | "ArrowFunctionExpression">;

/** The parts of acorn's plugin interface that read one statement and show the token after it. */
type StatementParser = {
  start: number;
  end: number;
  type: { label: string };
  nextToken(): void;
  parseStatement(context: null, topLevel: boolean, exports: object): Node;
};

const PlanParser = Parser.extend(
  (Base) =>
    class extends Base {
      // `await` changes nothing in a plan, so a forgotten `async` is no error.
      get canAwait(): boolean {
        return true;
      }
    },
) as unknown as new (
  options: Options,
  text: string,
) => StatementParser;

/** Reads the first statement of `text`, if it has one. Throws acorn's SyntaxError. */
export function readStatement(text: string, onComment?: Comment[]): { node?: Node; nextTokenEnd?: number } {
  const parser = new PlanParser(
    {
      ecmaVersion: 2025,
      allowReturnOutsideFunction: true,
      allowImportExportEverywhere: true,
      locations: onComment !== undefined,
      onComment,
    },
    text,
  );
  const atEnd = (): boolean => parser.type.label === "eof";
  parser.nextToken();
  if (atEnd()) return {};
  const node = parser.parseStatement(null, true, {});
  return { node, nextTokenEnd: atEnd() ? undefined : parser.end };
}

export function countLines(text: string): number {
  return text.split("\n").length - 1;
}

const SYNTAX_HINTS: [RegExp, string][] = [
  [/^\{.*\}\s*=[^=]/, "Write const before a destructuring pattern."],
  [/(^|\s)#/, "Comments start with //."],
  [/^(for|if|elif|def|while)\b.*:$|\bf["']|\bfor \w+ in \w+\]/, "A plan is JavaScript, not Python."],
  [/\w\(\s*\w+\s*:/, "Put named arguments in braces: tool({ name: value })."],
];

export function syntaxError(error: unknown, { text, line }: Statement): ErrandError {
  const { message, pos = 0 } = error as Error & { pos?: number };
  const unfinished = pos >= text.trimEnd().length;
  const offset = countLines(unfinished ? text.trimEnd() : text.slice(0, pos));
  const source = text.split("\n")[offset]?.trim() ?? "";
  const cause = unfinished ? "The plan ends in the middle of a statement" : message.replace(/ \(\d+:\d+\)$/, "");
  const hint = SYNTAX_HINTS.find(([pattern]) => pattern.test(source.slice(0, 200)))?.[1];
  return new ErrandError(
    "plan_syntax",
    `Line ${line + offset}: ${cause}: ${source.slice(0, 200)}${hint ? `\n${hint}` : ""}`,
  );
}

export type ParsedStatement = Statement & {
  node: Node;
  /** The text of each comment, by the line of the plan that it starts on. */
  comments: Map<number, string>;
};

const MAX_NESTING = 400;

/** Gives nothing for a statement that holds only comments. Lines in the tree are the plan's; offsets are `text`'s. */
export function parseStatement(statement: Statement): ParsedStatement | undefined {
  const found: Comment[] = [];
  const shift = statement.line - 1;
  const shifted = (line: number): Position => ({ line: line + shift, column: 0 });
  const place = (node: Node, depth: number): void => {
    if (depth > MAX_NESTING) throw Object.assign(new Error("This statement nests too deeply"), { pos: node.start });
    if (node.loc) node.loc = { start: shifted(lineOf(node)), end: shifted(lastLineOf(node)) };
    for (const child of children(node)) place(child, depth + 1);
  };
  try {
    const { node } = readStatement(statement.text, found);
    if (!node) return undefined;
    place(node, 0);
    return { ...statement, node, comments: new Map(found.map((item) => [lineOf(item) + shift, item.value.trim()])) };
  } catch (error) {
    throw syntaxError(error, statement);
  }
}

export function lineOf(node: Node | Comment): number {
  return node.loc?.start.line ?? 1;
}

export function lastLineOf(node: Node): number {
  return node.loc?.end.line ?? 1;
}

const knownChildren = new WeakMap<Node, readonly Node[]>();

/** In source order, without names that are not variables: plain keys, fields and labels. */
export function children(node: Node): readonly Node[] {
  const known = knownChildren.get(node);
  if (known) return known;
  const named = "computed" in node && !node.computed;
  const found = Object.entries(node)
    .filter(([key]) => key !== "label" && !(named && (key === "key" || key === "property")))
    .flatMap(([, value]) => value as Node)
    .filter((value) => typeof value?.type === "string")
    .sort((a, b) => a.start - b.start);
  knownChildren.set(node, found);
  return found;
}

export function walk(node: Node, visit: (node: Node, parent?: Node) => void, parent?: Node): void {
  visit(node, parent);
  for (const child of children(node)) walk(child, visit, node);
}

/** The node and all within it, in the order of `walk`. */
export function nodesOf(root: Node): Node[] {
  const nodes: Node[] = [];
  walk(root, (node) => nodes.push(node));
  return nodes;
}

export function isFunction(node: Node | null | undefined): node is FunctionNode {
  return node?.type.includes("Function") ?? false;
}

export function withoutAwait(node: Node): Node {
  return node.type === "AwaitExpression" ? withoutAwait(node.argument) : node;
}

/** The exact digits of an integer past 2^53 that is written out, which is how a plan holds one. */
export function longInteger(node: Node): string | undefined {
  if (node.type === "UnaryExpression" && node.operator === "-" && node.argument.type === "Literal") {
    const digits = longInteger(node.argument);
    return digits && `-${digits}`;
  }
  if (node.type !== "Literal" || typeof node.value !== "number" || Number.isSafeInteger(node.value)) return undefined;
  const written = node.raw?.replaceAll("_", "") ?? "";
  return /^(\d+|0[box][\da-f]+)$/i.test(written) ? String(BigInt(written)) : undefined;
}

export function longIntegersIn(text: string): string[] {
  return [...new Set(text.match(/(?<![\d.])\d{16,}/g))].filter((digits) => !Number.isSafeInteger(Number(digits)));
}

/** The name of a field or key, when the text alone gives it. */
export function keyName(node: NodeOf<"MemberExpression" | "Property">): string | undefined {
  const key = node.type === "Property" ? node.key : node.property;
  if (key.type === "Literal") return longInteger(key) ?? String(key.value);
  return key.type === "Identifier" && !node.computed ? key.name : undefined;
}

/** The fields that an object pattern takes. One that the text does not name is undefined. */
export function patternKeys(node: Node): (string | undefined)[] {
  if (node.type !== "ObjectPattern") return [];
  return node.properties.map((property) => (property.type === "Property" ? keyName(property) : undefined));
}

/** The fields that a node reads from some object, by a dot or by a pattern. */
export function fieldsRead(node: Node, isTheObject: (node: Node) => boolean): (string | undefined)[] {
  if (node.type === "MemberExpression") return isTheObject(node.object) ? [keyName(node)] : [];
  const { target, value } = assignmentOf(node) ?? {};
  return target && value && isTheObject(value) ? patternKeys(target) : [];
}

/** What the code spells out that could serve as a computed key: its strings, the parts of "a.b" or "a, b", and its objects' keys. */
export function spelledKeys(root: Node): string[] {
  const keys = nodesOf(root).flatMap((node) => {
    const text = node.type === "Property" ? keyName(node) : node.type === "Literal" ? node.value : undefined;
    return typeof text === "string" ? [text, ...text.split(/[.,] ?/)] : [];
  });
  return [...new Set(keys)];
}

export function methodName(call: CallNode): string | undefined {
  return call.callee.type === "MemberExpression" ? keyName(call.callee) : undefined;
}

/** "a.b.c" for a chain of plain names. */
export function dottedName(node: Node): string | undefined {
  if (node.type === "Identifier") return node.name;
  if (node.type !== "MemberExpression") return undefined;
  const [object, key] = [dottedName(node.object), keyName(node)];
  return object === undefined || key === undefined ? undefined : `${object}.${key}`;
}

export function rootOf(node: Node): Node {
  return node.type === "MemberExpression" ? rootOf(node.object) : node;
}

/** The variables and fields that a pattern assigns to. */
export function targetsOf(pattern: Node): Node[] {
  switch (pattern.type) {
    case "ObjectPattern":
    case "ArrayPattern":
    case "RestElement":
      return children(pattern).flatMap(targetsOf);
    case "Property":
      return targetsOf(pattern.value);
    case "AssignmentPattern":
      return targetsOf(pattern.left);
    default:
      return [pattern];
  }
}

/** What a node assigns to, and the value when it is written out. */
export function assignmentOf(node: Node): { target: Node; value?: Node } | undefined {
  switch (node.type) {
    case "VariableDeclarator":
      return node.init ? { target: node.id, value: withoutAwait(node.init) } : undefined;
    case "AssignmentExpression":
      return { target: node.left, value: node.operator === "=" ? withoutAwait(node.right) : undefined };
    case "UpdateExpression":
      return { target: node.argument };
    case "FunctionDeclaration":
      return node.id ? { target: node.id, value: node } : undefined;
    case "ForOfStatement":
    case "ForInStatement":
      return { target: node.left.type === "VariableDeclaration" ? (node.left.declarations[0]?.id as Node) : node.left };
    default:
      return undefined;
  }
}
