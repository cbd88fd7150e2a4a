import { GetSecretValueCommand, type SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import type { SecretSource } from "../config/secrets.ts";
import type { Clock } from "../util/clock.ts";
import { ErrandError } from "../util/errors.ts";
import { isObject } from "../util/json.ts";
import { onlyNamed } from "./named-secrets.ts";

const CACHE_MS = 3 * 60_000;

type Options = { client: SecretsManagerClient; secretId: string; names: string[]; clock: Pick<Clock, "now"> };

/** All of a stack's secrets are the keys of one JSON secret, which costs one read and one monthly fee. */
export function secretsManagerSecrets({ client, secretId, names, clock }: Options): SecretSource {
  let cached: { values: Promise<Record<string, string>>; until: number } | undefined;

  async function read(): Promise<Record<string, string>> {
    const { SecretString = "" } = await client.send(new GetSecretValueCommand({ SecretId: secretId }));
    try {
      const values: unknown = JSON.parse(SecretString);
      if (isObject(values)) return onlyNamed(values, names);
    } catch {
      // The parser's message would quote the secret.
    }
    throw new ErrandError("bad_secret", `The secret ${secretId} must hold a JSON object of names and values.`);
  }

  return {
    all() {
      if (!cached || cached.until <= clock.now()) {
        cached = { values: read(), until: clock.now() + CACHE_MS };
        cached.values.catch(() => {
          cached = undefined;
        });
      }
      return cached.values;
    },
  };
}
