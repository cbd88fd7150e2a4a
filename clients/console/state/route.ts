import { apiKey } from "./session.ts";
import { createStore } from "./store.ts";

/** Takes the key from a sign-in link, and leaves no trace of it in the address or the tab's history. */
function readAddress(): string[] {
  if (location.hash.startsWith("#key=")) {
    const key = decoded(location.hash.slice("#key=".length));
    history.replaceState(null, "", "#/");
    apiKey.set(key);
  }
  return location.hash.split("/").slice(1).filter(Boolean).map(decoded);
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** The parts of the address after `#/`. */
export const route = createStore(readAddress());
addEventListener("hashchange", () => route.set(readAddress()));

export function link(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts: string[]): void {
  location.hash = link(...parts);
}
