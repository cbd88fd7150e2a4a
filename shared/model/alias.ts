import { fingerprint } from "../util/json.ts";

const SAFE_NAME = /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/;

/** A name that every provider accepts. The hash keeps apart names that differ only in what was replaced. */
export function aliasOf(name: string): string {
  if (SAFE_NAME.test(name)) return name;
  const readable = name
    .replace(/[^A-Za-z0-9]+/g, "_")
    .replace(/^[\d_]+/, "")
    .slice(0, 55)
    .replace(/_$/, "");
  return `${readable || "tool"}_${fingerprint(name).slice(0, 8)}`;
}
