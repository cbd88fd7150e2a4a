/** `*` stands for any run of characters. Everything else is literal, as a tool's name may be any text. */
export function matchesGlob(pattern: string, name: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return pattern === name;
  if (!name.startsWith(first)) return false;
  let from = first.length;
  for (const part of rest) {
    const found = name.indexOf(part, from);
    if (found < 0) return false;
    from = found + part.length;
  }
  return name.length - last.length >= from && name.endsWith(last);
}

/** The rule under the exact name, or else under the longest glob that matches. */
export function ruleFor<Rule>(rules: Record<string, Rule>, name: string): Rule | undefined {
  if (Object.hasOwn(rules, name)) return rules[name];
  const matches = Object.entries(rules).filter(([pattern]) => matchesGlob(pattern, name));
  return matches.sort(([a], [b]) => b.length - a.length)[0]?.[1];
}

export function isOnEveryList(lists: string[][], name: string): boolean {
  return lists.every((list) => list.some((pattern) => matchesGlob(pattern, name)));
}
