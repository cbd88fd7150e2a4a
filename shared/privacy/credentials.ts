import { SHORTEST_VALUE } from "./finder.ts";

const FIELD =
  "password|passwd|client[_-]?secret|(?:x-)?api[_-]?key|(?:access|refresh|auth|session)[_-]?token|private[_-]?key|secret[_-]?access[_-]?key";
const CREDENTIAL_FIELD = new RegExp(`^(?:${FIELD}|secret)$`, "i");
const ENDS_IN_FIELD = new RegExp(`(?:${FIELD})$`, "i");
const SHORTEST_WORD = 6;

/** What forms and schemas put in a credential's field when it holds none. */
export const FIELD_STATES =
  /^(?:password|secret|string|required|optional|missing|invalid|incorrect|expired|hidden|masked|redacted|changed|unchanged|updated|enabled|disabled|unknown|default|not[ _-]set)$/i;

const KEY_FORMATS = [
  "sk-[A-Za-z0-9]{20,}",
  "sk-(?:proj|svcacct|admin|live|test|or-v1|ant-[a-z]{1,9}\\d\\d)-(?=[\\w-]{0,40}(?:[A-Z]|[a-z0-9]{16}))[\\w-]{16,}",
  "(?:[sr]k_(?:live|test)|gh[pousr]|whsec)_[A-Za-z0-9]{16,}",
  "github_pat_\\w{22,}",
  "glpat-[\\w-]{20,}",
  "xox[abprs]-\\d[\\w-]{10,}",
  "AIza[\\w-]{30,}",
  "AKIA[0-9A-Z]{16}\\b",
  "ASIA(?=[A-Z]{0,15}\\d)[2-7A-Z]{16}\\b",
  "eyJ[\\w-]{8,}\\.eyJ[\\w-]{8,}\\.[\\w-]{8,}",
].join("|");

/** Each has two groups: what stays, then the credential. Where the place alone proves nothing, `proof` must hold too. */
const PATTERNS: { pattern: RegExp; proof?: (found: string) => boolean }[] = [
  {
    pattern:
      /()(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----)){1,10000}-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)/g,
  },
  { pattern: new RegExp(`(^|[^\\w-]|\\\\[nrt])(${KEY_FORMATS})`, "g") },
  { pattern: /(:\/\/[^\s/:@"?#]{0,100}:)(?![[<{$*])([^\s/@"?]{3,200})(?=@)/g },
  { pattern: /([?&](?:amp;)?x-(?:amz|goog)-(?:signature|security-token)=)([\w.~%+/=-]{12,})/gi },
  { pattern: /([?&](?:amp;)?(?:signature|sig|token)=)([\w.~%+/=-]{12,})/gi, proof: isGenerated },
  { pattern: /(\bAuthorization\\?"?: ?\\?"?(?:Bearer|Basic) )([\w.~+/-]{8,}=*)/gi, proof: isDistinctive },
  { pattern: /(\bBearer )([\w.~+/-]{16,}=*)/g, proof: isGenerated },
  {
    pattern: new RegExp(`("(?:${FIELD})": ?")(?!\\[)((?:[^"\\\\\\s]|\\\\.){6,2000})(?=")`, "gi"),
    proof: isDistinctive,
  },
  {
    pattern: new RegExp(
      `((?:${FIELD})(?:=|: ?)["']?|secret=)(?!\\[)([^\\s"'\`&\\\\()<>]{7,2000}[^\\s"'\`&\\\\()<>.,;])`,
      "gi",
    ),
    proof: (found) => isGenerated(found) && !found.includes("://"),
  },
];

/** Every pattern and field has one of these in it. Most text has none, and is read only once. */
const HINT =
  /passw|secret|key|token|bearer |authorization|sig(?:nature)?=|:\/\/[^\s/@]{1,300}@|sk-|k_[lt]|gh[pousr]_|whsec_|_pat_|glpat-|xox|AIza|A[KS]IA|eyJ/i;

export function mayHoldCredential(text: string): boolean {
  return HINT.test(text);
}

/** Replaces each stretch of the text that is a credential by its format or its place. */
export function replaceCredentials(text: string, change: (credential: string) => string): string {
  if (text.length < 12 || !mayHoldCredential(text)) return text;
  return PATTERNS.reduce(
    (changed, { pattern, proof }) =>
      changed.replace(pattern, (all, kept: string, found: string) =>
        proof?.(found) === false ? all : kept + change(found),
      ),
    text,
  );
}

/** Whether a field's name says that this is a credential. A `secret` may be any kind of secret, so it needs more. */
export function isCredentialField(field: string, text: string): boolean {
  if (!CREDENTIAL_FIELD.test(field)) return ENDS_IN_FIELD.test(field) && isOpaque(text);
  if (!/[\p{L}\p{N}]/u.test(text)) return false;
  if (field.toLowerCase() === "secret" && (/\s/.test(text) || !isDistinctive(text))) return false;
  return text.length >= (isDistinctive(text) && !/^[\d.]+$/.test(text) ? SHORTEST_VALUE : SHORTEST_WORD);
}

const mixesDigits = (run: string): boolean => run.length >= 8 && /\d/.test(run) && /[a-z]/i.test(run);

/** A longer name proves less: `db_password` holds a password, but `reset_password` may hold a label, a link or a time. */
function isOpaque(text: string): boolean {
  return mixesDigits(text) && !/\s|^\/|:\/\/|^\d{4}-\d\d-\d\d/.test(text);
}

/** Neither a plain word nor a few of them, so wherever it stands it is this value and not ordinary language. */
export function isDistinctive(text: string): boolean {
  if (text.includes(" ")) return !/^(?:(?:\p{L}{1,12}|\d{1,4})(?: |\.?$)){2,3}$/u.test(text);
  return !FIELD_STATES.test(text) && !/^(?:\p{L}\p{Ll}{0,9}|\p{Lu}{1,10}|\p{Lo}{1,10})$/u.test(text);
}

/** It has an unbroken run that nobody would write as a word or a number. */
function isGenerated(text: string): boolean {
  return text.split(/[-_.,:/]|%20/).some((run) => mixesDigits(run) || /^[a-z]{24}/i.test(run));
}
