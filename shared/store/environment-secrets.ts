import type { SecretSource } from "../config/secrets.ts";
import { onlyNamed, type SecretValues } from "./named-secrets.ts";

export function environmentSecrets(env: SecretValues, names: string[]): SecretSource {
  return { all: async () => onlyNamed(env, names) };
}
