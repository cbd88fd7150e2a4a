import { PROMISE_METHODS } from "./globals.ts";
import {
  assignmentOf,
  type CallNode,
  children,
  dottedName,
  isFunction,
  lastLineOf,
  lineOf,
  methodName,
  type Node,
  type ParsedStatement,
} from "./syntax.ts";

export type CallSite = {
  call: CallNode;
  /** The variable that takes its result. */
  variable?: string;
  title?: string;
};

/** Every call in a statement, in source order. */
export function callSites({ node: root, comments }: ParsedStatement): CallSite[] {
  const sites: CallSite[] = [];
  const visit = (node: Node, outerStatement: Node, target?: Node, returned?: Node): void => {
    const statement = /Statement$|Declaration$/.test(node.type) ? node : outerStatement;
    if (node.type === "CallExpression") {
      const title = comments.get(lineOf(node)) || comments.get(lastLineOf(statement)) || undefined;
      sites.push({ call: node, variable: target?.type === "Identifier" ? target.name : undefined, title });
    }
    children(node).forEach((child, index) => {
      const handed = node.type === "ReturnStatement" ? returned : targetOfChild(node, child, index, target);
      visit(child, statement, handed, isFunction(node) ? target : returned);
    });
  };
  visit(root, root);
  return sites;
}

function targetOfChild(node: Node, child: Node, index: number, target?: Node): Node | undefined {
  switch (node.type) {
    case "VariableDeclarator":
    case "AssignmentExpression":
      return isFunction(child) ? undefined : assignmentOf(node)?.target;
    case "AwaitExpression":
    case "ChainExpression":
    case "MemberExpression":
      return index === 0 ? target : undefined;
    case "ArrowFunctionExpression":
      return child === node.body ? target : undefined;
    case "ConditionalExpression":
      return index > 0 ? target : undefined;
    case "ArrayExpression":
      return target?.type === "ArrayPattern" ? (target.elements[index] ?? undefined) : undefined;
    case "CallExpression": {
      const method = methodName(node) ?? "";
      if (index === 0) return PROMISE_METHODS.has(method) ? target : undefined;
      return /^(map|flatMap)$/.test(method) || dottedName(node.callee)?.startsWith("Promise.") ? target : undefined;
    }
    default:
      return undefined;
  }
}

/** Gives `name`, then `name#2`, `name#3`… */
export class UniqueNames {
  private readonly counts = new Map<string, number>();

  next(name: string): string {
    const count = (this.counts.get(name) ?? 0) + 1;
    this.counts.set(name, count);
    return count === 1 ? name : `${name}#${count}`;
  }
}
