import { tooLarge } from "../file/wording.ts";
import { type Attributes, isTrue, localName, walk } from "./xml-walk.ts";

/** Names are local, since each program picks its own namespace prefixes. */
export type XmlNode = { name: string; attributes: Record<string, string>; children: XmlNode[]; text: string };

const MOST_NODES = 4_000_000;
// Most elements have no attributes or no children, and sharing these halves a tree's memory.
const NO_ATTRIBUTES: XmlNode["attributes"] = {};
const NO_CHILDREN: XmlNode[] = [];

function localAttributes(written: Attributes): XmlNode["attributes"] {
  let attributes = NO_ATTRIBUTES;
  for (const name in written) {
    if (name.startsWith("xml") || name.includes(":rsid")) continue;
    if (attributes === NO_ATTRIBUTES) attributes = {};
    // Beside a plain id, r:id is the one that matters.
    if (name.includes(":") || !(name in attributes)) attributes[localName(name)] = written[name] ?? "";
  }
  return attributes;
}

/** Gives a parser for the parts of one file, which share a limit. Of alternative content, it keeps the first form. */
export function xmlParser(fileName: string): (bytes: Buffer) => XmlNode {
  let count = 0;
  return (bytes) => {
    const top: XmlNode = { name: "", attributes: NO_ATTRIBUTES, children: [], text: "" };
    const open = [top];
    walk(bytes, {
      open(name, attributes) {
        const parent = open.at(-1) ?? top;
        const node = { name, attributes: localAttributes(attributes), children: NO_CHILDREN, text: "" };
        count += 1 + Object.keys(node.attributes).length;
        if (count > MOST_NODES) throw tooLarge(fileName, `${MOST_NODES / 1e6} million XML elements and attributes`);
        if (parent.children === NO_CHILDREN) parent.children = [node];
        else if (parent.name !== "AlternateContent") parent.children.push(node);
        open.push(node);
      },
      text(text) {
        (open.at(-1) ?? top).text += text;
      },
      close: () => open.pop(),
    });
    const [root] = top.children;
    if (!root) throw new Error("its XML is not complete");
    return root;
  };
}

/** Follows a path of names down from `node`. */
export function child(node: XmlNode | undefined, ...path: string[]): XmlNode | undefined {
  return path.reduce((parent, name) => parent?.children.find((each) => each.name === name), node);
}

export function children(node: XmlNode | undefined, name: string): XmlNode[] {
  return node?.children.filter((each) => each.name === name) ?? [];
}

/** The outermost elements of this name under `node`. */
export function descendants(node: XmlNode | undefined, name: string, found: XmlNode[] = []): XmlNode[] {
  for (const each of node?.children ?? []) {
    if (each.name === name) found.push(each);
    else descendants(each, name, found);
  }
  return found;
}

/** The text of the outermost elements of this name under `node`. */
export function textOf(node: XmlNode | undefined, name: string, separator = ""): string {
  const texts = descendants(node, name).map(({ text }) => text);
  return texts.join(separator);
}

/** The `val` attribute at a path, which is how Office writes most properties. */
export function property(node: XmlNode | undefined, ...path: string[]): string | undefined {
  return child(node, ...path)?.attributes.val;
}

/** A switch is on when it is there, unless its value says otherwise. */
export function isOn(node: XmlNode | undefined): boolean {
  return node !== undefined && isTrue(node.attributes.val ?? "1");
}

export function indexBy(nodes: XmlNode[], attribute: string): Map<string | undefined, XmlNode> {
  return new Map(nodes.map((node) => [node.attributes[attribute] ?? "", node]));
}
