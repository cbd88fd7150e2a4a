import { ErrandError } from "../util/errors.ts";
import type { Scopes } from "./scope.ts";
import { dottedName, isFunction, lineOf, type Node, walk } from "./syntax.ts";

type Refusal = [what: string, instead: string];

const NO_MODULES = "Call tools by name; there is nothing to import.";
const PLAIN_OBJECTS = "Use plain objects and functions.";
const NO_WAITING = "Call tools directly; each call gives its result.";

const SYNTAX: Partial<Record<Node["type"], Refusal>> = {
  ImportDeclaration: ["import", NO_MODULES],
  ImportExpression: ["import()", NO_MODULES],
  ExportNamedDeclaration: ["export", "End with answer(value)."],
  ExportDefaultDeclaration: ["export", "End with answer(value)."],
  ExportAllDeclaration: ["export", "End with answer(value)."],
  MetaProperty: ["A meta property", PLAIN_OBJECTS],
  ClassDeclaration: ["A class", PLAIN_OBJECTS],
  ClassExpression: ["A class", PLAIN_OBJECTS],
  ThisExpression: ["this", "Pass the object as an argument."],
  Super: ["super", PLAIN_OBJECTS],
  WithStatement: ["with", "Name the object: object.field."],
  TaggedTemplateExpression: ["A tagged template", "Write tool({ name: `text` }), and \\` for a backtick in text."],
};

const NAMES = new Map<string, string>(
  Object.entries({
    "require process window document globalThis Buffer": "A plan has no host access. Call a tool.",
    "fetch XMLHttpRequest": "Call a tool, such as fetch_url({ url }).",
    "setTimeout setInterval": "A plan cannot sleep. Call the next tool directly.",
    "eval Function": "Write the code in the plan itself.",
    "URL URLSearchParams": "Build the text with encodeURIComponent.",
    arguments: "Use a rest parameter: (...values) => …",
  }).flatMap(([names, instead]) => names.split(" ").map((name): [string, string] => [name, instead])),
);

const MEMBERS = new Map([
  ["Math.random", "A plan must give the same result each time it runs. Pick by position, or pass a value in params."],
  ["Promise.race", "Use Promise.all, or try and catch for a fallback."],
  ["Promise.any", "Use try and catch for a fallback."],
]);

function refusalOf(node: Node, scopes: Scopes, isTool: (name: string) => boolean, parent?: Node): Refusal | undefined {
  if (isFunction(node) && node.generator) return ["A generator", "Build an array."];
  switch (node.type) {
    case "Property":
      return node.kind === "init" ? undefined : ["A getter or setter", PLAIN_OBJECTS];
    case "NewExpression":
      return dottedName(node.callee) === "Promise" ? ["new Promise", NO_WAITING] : undefined;
    case "MemberExpression": {
      const name = dottedName(node) ?? "";
      const instead = MEMBERS.get(name);
      return instead ? [name, instead] : undefined;
    }
    case "Identifier": {
      const instead = NAMES.get(node.name);
      const usedAsTool = isTool(node.name) || (parent && isTool(dottedName(parent) ?? ""));
      const tested = parent?.type === "UnaryExpression" && parent.operator === "typeof";
      return instead && scopes.isUnknown(node) && !usedAsTool && !tested ? [node.name, instead] : undefined;
    }
    case "CallExpression": {
      const named = node.arguments.find((argument) => argument.type === "AssignmentExpression");
      const tool = named && scopes.toolCalled(node, isTool);
      if (!named || !tool) return undefined;
      return ["An argument written name=value", `Write ${tool}({ ${dottedName(named.left) ?? "name"}: value }).`];
    }
    default:
      return SYNTAX[node.type];
  }
}

export function refuseUnsupported(statement: Node, scopes: Scopes, isTool: (name: string) => boolean): void {
  walk(statement, (node, parent) => {
    const [what, instead] = refusalOf(node, scopes, isTool, parent) ?? [];
    if (what) {
      throw new ErrandError("plan_unsupported", `Line ${lineOf(node)}: ${what} is not supported in a plan. ${instead}`);
    }
  });
}
