/** "total_revenue" as "Total revenue". */
export function labelOf(name: string): string {
  if (!/^[a-z][a-z\d]*(?:_[a-z\d]+)*$/.test(name)) return name;
  const words = name
    .replaceAll("_", " ")
    .replace(/\b(?:id|url|usd|eur|gbp|cny|sku|gdp|roi|q[1-4])\b/g, (word) => word.toUpperCase())
    .replace(/\bpct$/, "%");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The same for a variable or a key, which may be written "totalRevenue". */
export function titleOf(name: string): string {
  const isCamelCase = /^[a-z]{2}[a-z\d]*(?:[A-Z][a-z\d]+)+$/.test(name);
  return labelOf(isCamelCase ? name.replace(/[A-Z]/g, "_$&").toLowerCase() : name);
}
