import { urlOf } from "../../shared/config/triggers.ts";
import type { ReadObject } from "../../shared/store/objects.ts";
import { ErrandError } from "../../shared/util/errors.ts";
import { REGION } from "./arns.ts";

/** Reads from S3 only at an endpoint that the user has named, and never looks for credentials. */
export function localObjects(env: Record<string, string | undefined>): ReadObject {
  const endpoint = env.AWS_ENDPOINT_URL_S3;
  if (!endpoint) {
    return async (object) => {
      const url = urlOf(object);
      throw new ErrandError(
        "object_missing",
        `${url} was not supplied, and the local stack does not read S3. Give errand fire a --file for it.`,
      );
    };
  }
  const config = {
    endpoint,
    forcePathStyle: true,
    region: env.AWS_REGION || REGION,
    defaultsMode: "legacy",
    credentials: {
      accessKeyId: env.AWS_ACCESS_KEY_ID || "local",
      secretAccessKey: env.AWS_SECRET_ACCESS_KEY || "local",
      sessionToken: env.AWS_SESSION_TOKEN,
    },
  } as const;
  return async (object) => (await import("../../shared/store/objects.ts")).s3Objects(config)(object);
}
