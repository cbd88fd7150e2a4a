import type { Binding } from "../../../../shared/plan/scope.ts";
import { isFunction, keyName, lastLineOf, lineOf, type Node, type NodeOf } from "../../../../shared/plan/syntax.ts";
import { call, toolValue } from "./calls.ts";
import { changesNothing } from "./effects.ts";
import { type Emitter, mention, quote, splice, variable } from "./emitter.ts";
import { functionValue } from "./statements.ts";

/** Why a missing field may be no error: the value is being "tested", or an array's item is being "kept" to test later. */
export type Use = "tested" | "kept" | "opened" | undefined;

/** Always gives code that can stand as an operand. */
export function expression(emitter: Emitter, node: Node, use?: Use): string {
  if (emitter.evaluated.has(node)) return "$t";
  if (isFunction(node)) return functionValue(emitter, node);
  const emit = (child: Node, childUse?: Use): string => expression(emitter, child, childUse);
  const callee = emitter.callees.ofValue(node);
  if (callee.kind === "tool" && use !== "tested") return toolValue(emitter, node, callee.name);
  switch (node.type) {
    case "Identifier": {
      const binding = emitter.scopes.bindingOf(node) as Binding;
      const code = variable(binding);
      return binding.serial || binding.isVar ? code : `(${code}??$.variable(${quote(node.name)},${lineOf(node)}))`;
    }
    case "MemberExpression": {
      const where = mention(emitter, node.object, lastLineOf(node));
      const lenience = node.optional ? "tested" : use;
      return `$.field(${emit(node.object, "opened")},${key(emitter, node)},${where}${lenience ? `,"${lenience}"` : ""})`;
    }
    case "ChainExpression":
      return chain(emitter, node.expression, use);
    case "CallExpression":
      return call(emitter, node);
    case "AwaitExpression":
      return emit(node.argument, use);
    case "SpreadElement":
      return `...${emit(node.argument)}`;
    case "ArrayExpression":
      return values(emitter, node.elements);
    case "ObjectExpression":
      return object(emitter, node);
    case "AssignmentExpression":
    case "UpdateExpression":
      return change(emitter, node);
    case "LogicalExpression":
      return `(${emit(node.left, "tested")}${node.operator}${emit(node.right, use)})`;
    case "ConditionalExpression":
      return `(${emit(node.test, "tested")}?${emit(node.consequent, use)}:${emit(node.alternate, use)})`;
    case "UnaryExpression":
      if (node.operator === "delete") return `(delete ${target(emitter, node.argument)})`;
      if (node.operator === "typeof" && node.argument.type === "Identifier") {
        return `(typeof ${target(emitter, node.argument)})`;
      }
      return `(${node.operator} ${emit(node.argument, /^(!|typeof)$/.test(node.operator) ? "tested" : undefined)})`;
    case "BinaryExpression": {
      const tests = /^[!=]==?$/.test(node.operator) && [node.left, node.right].some(isNullish);
      const [left, right] = [node.left, node.right].map((side) =>
        known(side, emit(side, tests ? "tested" : undefined)),
      );
      return `(${left} ${node.operator} ${right})`;
    }
    case "NewExpression":
      return `(new (${emit(node.callee)})(${list(emitter, node.arguments)}))`;
    case "TemplateLiteral": {
      const parts = node.quasis.map(({ value }, index) => {
        const inserted = node.expressions[index];
        return inserted ? `${value.raw}\${${emit(inserted)}}` : value.raw;
      });
      return `(\`${parts.join("")}\`)`;
    }
    default:
      return `(${splice(emitter, node, (child) => emit(child))})`;
  }
}

/** A comparison is the one use that a withheld result cannot itself notice. */
export function known(node: Node, code: string): string {
  return node.type === "Literal" ? code : `($t=${code},$.standIns.any&&$.standIns.refuseWithheld($t),$t)`;
}

function isNullish(node: Node): boolean {
  return node.type === "Identifier" ? node.name === "undefined" : node.type === "Literal" && node.raw === "null";
}

export function list(emitter: Emitter, nodes: (Node | null)[], use?: Use): string {
  return nodes.map((node) => (node ? expression(emitter, node, use) : "void 0")).join(",");
}

export function key(emitter: Emitter, node: NodeOf<"MemberExpression" | "Property">): string {
  const name = node.type === "Property" ? node.key : node.property;
  return node.computed ? expression(emitter, name) : quote(keyName(node));
}

/** Spells out `a?.b`, so that the rest of the chain can be rewritten like any other code. */
function chain(emitter: Emitter, whole: Node, use: Use): string {
  const guarded: Node[] = [];
  for (let link = whole; link.type === "MemberExpression" || link.type === "CallExpression"; ) {
    const inner = link.type === "MemberExpression" ? link.object : link.callee;
    if (link.optional && link.type === "MemberExpression") guarded.unshift(inner);
    link = inner;
  }
  const tests = guarded.map((node) => {
    const test = `($t=${expression(emitter, node, "tested")})==null?void 0:`;
    emitter.evaluated.add(node);
    return test;
  });
  return `(${tests.join("")}${expression(emitter, whole, use)})`;
}

export function thunk(code: string): string {
  return `function*(){return ${code}}`;
}

function canOverlap({ effects }: Emitter, parts: Node[]): boolean {
  return (
    parts.filter((part) => effects.waits(part)).length > 1 && parts.every((part) => changesNothing(effects.of(part)))
  );
}

/** Values side by side, as in an array or a call's arguments. Reads among them overlap. */
export function values(emitter: Emitter, nodes: (Node | null)[]): string {
  const parts = nodes.filter((node) => node !== null);
  if (parts.length < nodes.length || !canOverlap(emitter, parts)) return `[${list(emitter, nodes)}]`;
  return `(yield* $.together([${parts.map((part) => thunk(`[${expression(emitter, part)}]`))}])).flat()`;
}

function object(emitter: Emitter, node: NodeOf<"ObjectExpression">): string {
  const parts = node.properties.map((property) =>
    property.type === "Property"
      ? `${property.computed ? `[${key(emitter, property)}]` : key(emitter, property)}:${expression(emitter, property.value)}`
      : expression(emitter, property),
  );
  if (!canOverlap(emitter, node.properties)) return `({${parts}})`;
  return `Object.assign({},...(yield* $.together([${parts.map((part) => thunk(`{${part}}`))}])))`;
}

/** Code for the left side of an assignment. */
export function target(emitter: Emitter, node: Node): string {
  switch (node.type) {
    case "Identifier":
      return variable(emitter.scopes.bindingOf(node) as Binding);
    case "MemberExpression":
      return `${expression(emitter, node.object)}[${key(emitter, node)}]`;
    case "ChainExpression":
      return node.expression.type === "MemberExpression"
        ? `${chain(emitter, node.expression.object, "tested")}?.[${key(emitter, node.expression)}]`
        : expression(emitter, node);
    case "ArrayPattern":
      return `[${node.elements.map((element) => (element ? target(emitter, element) : ""))}]`;
    case "ObjectPattern":
      return `{${node.properties.map((property) => target(emitter, property))}}`;
    case "Property":
      return `[${key(emitter, node)}]:${target(emitter, node.value)}`;
    case "AssignmentPattern":
      return `${target(emitter, node.left)}=${expression(emitter, node.right)}`;
    case "RestElement":
      return `...${target(emitter, node.argument)}`;
    default:
      return expression(emitter, node);
  }
}

/** The paths of the fields that a pattern reads with no default. */
function requiredPaths(pattern: Node | null): (string | number)[][] {
  if (pattern?.type === "ArrayPattern") {
    return pattern.elements.flatMap((element, index) => requiredPaths(element).map((path) => [index, ...path]));
  }
  if (pattern?.type !== "ObjectPattern") return [];
  return pattern.properties.flatMap((property) => {
    const name = property.type === "Property" ? keyName(property) : undefined;
    if (name === undefined || property.type !== "Property" || property.value.type === "AssignmentPattern") return [];
    return [[], ...requiredPaths(property.value)].map((path) => [name, ...path]);
  });
}

export function assign(emitter: Emitter, pattern: Node, value: string, source?: Node): string {
  if (pattern.type === "AssignmentPattern") {
    return assign(emitter, pattern.left, `(($t=${value})===void 0?${expression(emitter, pattern.right)}:$t)`);
  }
  const paths = requiredPaths(pattern);
  const where = source ? mention(emitter, source, lineOf(pattern)) : `${lineOf(pattern)},"The value"`;
  return `(${target(emitter, pattern)}=${paths.length ? `$.withFields(${value},${quote(paths)},${where})` : value})`;
}

export function initialize(emitter: Emitter, pattern: Node, source: Node): string {
  const value = expression(emitter, source, pattern.type === "Identifier" ? "kept" : undefined);
  return assign(emitter, pattern, value, source);
}

function change(emitter: Emitter, node: NodeOf<"AssignmentExpression" | "UpdateExpression">): string {
  const inTurn = emitter.inTurn.has(node);
  const left = node.type === "UpdateExpression" ? node.argument : node.left;
  if (node.operator === "=" && node.type === "AssignmentExpression") {
    if (!inTurn) return initialize(emitter, left, node.right);
    return `(${target(emitter, left)}=yield* $.inTurn(${expression(emitter, node.right)}))`;
  }
  // `totals.x += 1` on a missing field would quietly give NaN.
  const effects = emitter.effects.of(left);
  const canCheck = !/^(\?\?|\|\||&&)=$/.test(node.operator) && changesNothing(effects) && !effects.flags.size;
  const check = canCheck ? `${expression(emitter, left)},` : "";
  const place = target(emitter, left);
  if (node.type === "UpdateExpression") {
    return `(${inTurn ? "yield* $.inTurn()," : ""}${check}${node.prefix ? node.operator + place : place + node.operator})`;
  }
  const right = expression(emitter, node.right);
  if (inTurn) return `($v=>(${check}${place}${node.operator}$v))(yield* $.inTurn(${right}))`;
  return `(${check}${place}${node.operator}${right})`;
}
