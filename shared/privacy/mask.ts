import type { Json } from "../util/json.ts";
import {
  FIELD_STATES,
  isCredentialField,
  isDistinctive,
  mayHoldCredential,
  replaceCredentials,
} from "./credentials.ts";
import { SHORTEST_VALUE, ValueFinder } from "./finder.ts";
import { mapText } from "./map-text.ts";
import { maskFor } from "./placeholders.ts";

type OnMask = (placeholder: string, original: string) => void;

export type Hider = { text(text: string): string; value<T>(value: T): T };

const HOLDS_ONLY_PLACEHOLDER = /^\[(?:masked:|secret )[^\]]*\]$/;

/** Hides one task's credentials: by their format, by their field, and by value once they are known. */
export class Masker {
  private readonly taskId: string;
  private readonly known = new Set<string>();
  private readonly finder = new ValueFinder();

  constructor(taskId: string) {
    this.taskId = taskId;
  }

  add(credential: string): void {
    if (this.known.has(credential)) return;
    this.known.add(credential);
    if (credential.length >= SHORTEST_VALUE) this.finder.add(credential);
  }

  /** Gives the credentials in a value, and from now on masks them by value. */
  learn(value: Json): string[] {
    if (this.known.size === 0 && !mayHoldCredential(JSON.stringify(value))) return [];
    const found = new Set<string>();
    const words = new Set<string>();
    mapText(value, (text, field) => {
      if (isInCredentialField(text, field)) (isDistinctive(text) ? found : words).add(text);
      this.finder.replace(text, (_value, form) => {
        found.add(form);
        return "";
      });
      // A header's name is the proof, and in an object it stands apart from its value.
      const line = /authorization$/i.test(field) ? `Authorization: ${text}` : text;
      replaceCredentials(line, (credential) => {
        if (isDistinctive(credential)) found.add(credential);
        return "[]";
      });
      if (this.known.has(text)) found.add(text);
      return text;
    });
    // A word that the same value also uses in another way is just a word.
    if (words.size > 0)
      mapText(value, (text, field) => {
        if (!isInCredentialField(text, field)) words.delete(text);
        return text;
      });
    const credentials = [...found, ...[...words].filter((word) => !FIELD_STATES.test(word))];
    for (const credential of credentials) this.add(credential);
    return credentials;
  }

  text(text: string, onMask?: OnMask): string {
    const hide = (original: string): string => this.hide(original, onMask);
    if (this.known.has(text)) return hide(text);
    // By value first, as a pattern may match only a part of a known credential.
    return replaceCredentials(
      this.finder.replace(text, (_value, found) => hide(found)),
      hide,
    );
  }

  value<T>(value: T, onMask?: OnMask): T {
    return mapText(value as Json, (text, field) =>
      isInCredentialField(text, field) ? this.hide(text, onMask) : this.text(text, onMask),
    ) as T;
  }

  private hide(original: string, onMask?: OnMask): string {
    const placeholder = maskFor(original, this.taskId);
    onMask?.(placeholder, original);
    return placeholder;
  }
}

function isInCredentialField(text: string, field: string): boolean {
  return isCredentialField(field, text) && !HOLDS_ONLY_PLACEHOLDER.test(text);
}
