import { numeral } from "../text/numerals.ts";
import type { Omissions } from "../text/omissions.ts";
import type { StyleOf } from "./styles.ts";

/** An attribute that defuddle keeps, for a label that was worked out before it ran. */
export const SETTLED_LABEL = "label";

function integer(element: Element, name: string): number | undefined {
  const value = Number.parseInt(element.getAttribute(name) ?? "", 10);
  return Number.isNaN(value) ? undefined : value;
}

function itemsOf(parent: Element): Element[] {
  return Array.from(parent.children).flatMap((each) => {
    if (each.nodeName === "LI") return [each];
    return each.nodeName === "OL" || each.nodeName === "UL" ? [] : itemsOf(each);
  });
}

/** Gives a function for the number or bullet that a browser puts before a list item. */
export function listLabeller(styleOf: StyleOf, omissions: Omissions): (item: Element) => string {
  const labels = new Map<Element, string>();
  const formatOf = (element: Element): string | null =>
    styleOf(element, "list-style")
      .replace(/\b(inside|outside|inherit|initial|unset|revert)\b/g, "")
      .trim() || element.getAttribute("type");

  function label(list: Element): void {
    const items = itemsOf(list);
    const step = list.hasAttribute("reversed") ? -1 : 1;
    let count = (integer(list, "start") ?? (step < 0 ? items.length : 1)) - step;
    for (const item of items) {
      count = integer(item, "value") ?? count + step;
      const format = formatOf(item) || formatOf(list) || "";
      const isNumeral = format && !/none|disc|circle|square|["'(]/i.test(format);
      // An ordered list that hides its markers usually draws the same numbers with a CSS counter.
      if (!isNumeral) labels.set(item, list.nodeName === "OL" ? `${count}.` : "-");
      else labels.set(item, `${numeral(count, format, omissions)}.`);
    }
  }

  return (item) => {
    const settled = item.getAttribute(SETTLED_LABEL);
    if (settled) return settled;
    const list = labels.has(item) ? null : item.closest("ol, ul");
    if (list && !labels.has(list)) {
      labels.set(list, "");
      label(list);
    }
    return labels.get(item) ?? "-";
  };
}
