import type { Mark } from "../text/marks.ts";

/** The value of a CSS property for an element, or "". */
export type StyleOf = (element: Element, property: string) => string;

function declared(declarations: string, property: string): string | undefined {
  if (!declarations.includes(property)) return undefined;
  const pattern = new RegExp(`(?:^|[;\\s])${property}(?:-line|-type)?\\s*:([^;!]*)`, "g");
  return [...declarations.matchAll(pattern)].at(-1)?.[1]?.trim();
}

/** Reads `style` attributes, and rules for a plain tag or class, which is how editors export marks. */
export function styleReader(sheets: string[]): StyleOf {
  const rules = new Map<string, string>();
  let depth = 0;
  let selectors = "";
  const pieces = sheets
    .join("\n")
    .toLowerCase()
    .replace(/\/\*.*?(\*\/|$)|<!--|-->/gs, "")
    .split(/([{}])/);
  pieces.forEach((piece, at) => {
    const before = pieces[at - 1] ?? "";
    if (piece === "{" && depth++ === 0) selectors = before.slice(before.lastIndexOf(";") + 1);
    if (piece !== "}" || depth === 0 || --depth > 0) return;
    // Whether something is displayed depends too much on other rules to be taken from one.
    const kept = before
      .split(";")
      .filter((each) => each.length < 200 && /text-decoration|vertical-align|list-style/.test(each))
      .slice(-9)
      .join(";");
    if (!kept) return;
    for (const selector of selectors.split(",").map((each) => each.trim())) {
      rules.set(selector, `${rules.get(selector)?.slice(-500) ?? ""};${kept}`);
    }
  });
  return (element, property) => {
    const own = declared(element.getAttribute("style")?.toLowerCase() ?? "", property);
    if (own || !rules.size) return own ?? "";
    const tag = element.localName.toLowerCase();
    const classes = element.getAttribute("class")?.toLowerCase().split(/\s+/) ?? [];
    const selectors = [tag, ...classes.map((name) => `.${name}`), ...classes.map((name) => `${tag}.${name}`)];
    return declared(selectors.map((selector) => rules.get(selector) ?? "").join(""), property) ?? "";
  };
}

/** The marks that an element gives to its text. */
export function marksOf(node: Element, styleOf: StyleOf): Mark[] {
  const position = styleOf(node, "vertical-align");
  const marks: Mark[] = [];
  if (node.nodeName === "SUP" || position === "super") marks.push("superscript");
  if (node.nodeName === "SUB" || position === "sub") marks.push("subscript");
  if (/^(S|STRIKE|DEL)$/.test(node.nodeName) || styleOf(node, "text-decoration").includes("line-through"))
    marks.push("struck");
  if (node.nodeName === "INS") marks.push("inserted");
  const isHidden =
    node.hasAttribute("hidden") || styleOf(node, "display") === "none" || styleOf(node, "visibility") === "hidden";
  // Pages hide an equation's MathML, and show a picture of it.
  if (isHidden && !node.querySelector("math")) marks.push("hidden");
  return marks;
}
