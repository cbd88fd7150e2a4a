import { ErrandError } from "../util/errors.ts";
import type { Reveal } from "./secret-text.ts";

export type SecretSource = {
  /** The value of each secret in the manifest that is set, and of no other. Cheap to call again. */
  all(): Promise<Record<string, string>>;
};

export function revealFrom(secrets: SecretSource): Reveal {
  return async (text) => {
    if (typeof text === "string") return text;
    const values = await secrets.all();
    if (Object.hasOwn(values, text.secret)) return values[text.secret] as string;
    throw new ErrandError(
      "secret_not_set",
      `The secret ${text.secret} is not set. List it under "secrets" in the config, and put it in .env, or on AWS run: errand secrets set ${text.secret}`,
    );
  };
}
