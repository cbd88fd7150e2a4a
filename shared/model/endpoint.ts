import type { Manifest } from "../config/manifest.ts";
import { type EndpointSettings, MAX_CALL_SECONDS, type ModelChoice } from "../config/models.ts";
import type { SecretSource } from "../config/secrets.ts";
import type { Clock } from "../util/clock.ts";
import { fingerprint } from "../util/json.ts";
import type { Log } from "../util/log.ts";
import type { ModelTarget } from "./types.ts";

export type ModelServices = {
  manifest: Manifest;
  secrets: SecretSource;
  clock: Clock;
  defaultModel: { model?: string; baseUrl?: string };
  log: Log;
};

export const OPENAI_URL = "https://api.openai.com/v1";
const DEFAULTS = { contextTokens: 32_000, firstTokenSeconds: 300, idleSeconds: 120, totalSeconds: MAX_CALL_SECONDS };

export type Endpoint = EndpointSettings &
  typeof DEFAULTS & {
    id: string;
    protocol: "chat";
    baseUrl: string;
    /** Whether OPENAI_API_KEY belongs to this server. */
    takesDefaultKey: boolean;
    /** The scope to sign for, when the server is Bedrock. */
    bedrock?: { service: string; region: string };
    /** What the user calls each setting, for error messages. */
    names: { settings: string; model: string; baseUrl: string; apiKey: string };
  };

export function endpointFor(services: ModelServices, { role, model }: ModelTarget): Endpoint | undefined {
  if (model) return endpointOf(services, model, "agents.<name>.model");
  const configured = namedEndpoint(services, role) ?? namedEndpoint(services, "planner");
  const name = services.defaultModel.model;
  return configured ?? (name ? endpointOf(services, name, "models.planner", "ERRAND_MODEL") : undefined);
}

export function namedEndpoint(services: ModelServices, name: keyof Manifest["models"]): Endpoint | undefined {
  const choice = services.manifest.models[name];
  return choice ? endpointOf(services, choice, `models.${name}`) : undefined;
}

function endpointOf(services: ModelServices, choice: ModelChoice, path: string, modelSetting = path): Endpoint {
  const settings = typeof choice === "string" ? { model: choice } : choice;
  const defaultUrl = services.defaultModel.baseUrl || OPENAI_URL;
  const baseUrl = settings.baseUrl ?? defaultUrl;
  const takesDefaultKey = !settings.apiKey && urlOf(baseUrl)?.origin === urlOf(defaultUrl)?.origin;
  return {
    ...settings,
    contextTokens: settings.contextTokens ?? DEFAULTS.contextTokens,
    firstTokenSeconds: settings.firstTokenSeconds ?? DEFAULTS.firstTokenSeconds,
    idleSeconds: settings.idleSeconds ?? DEFAULTS.idleSeconds,
    totalSeconds: settings.totalSeconds ?? DEFAULTS.totalSeconds,
    id: fingerprint(baseUrl, settings.model),
    protocol: "chat",
    baseUrl,
    takesDefaultKey,
    bedrock: bedrockScopeOf(urlOf(baseUrl)?.hostname ?? ""),
    names: {
      settings: path,
      model: modelSetting,
      baseUrl: settings.baseUrl ? `${path}.baseUrl` : "OPENAI_BASE_URL",
      apiKey: takesDefaultKey ? "OPENAI_API_KEY" : keySettingOf(settings, path),
    },
  };
}

function keySettingOf({ apiKey }: EndpointSettings, path: string): string {
  return typeof apiKey === "object" ? `the secret ${apiKey.secret}` : `${path}.apiKey`;
}

function bedrockScopeOf(host: string): Endpoint["bedrock"] {
  const mantle = /^bedrock-mantle\.([a-z0-9-]+)\.api\.aws$/.exec(host)?.[1];
  if (mantle) return { service: "bedrock-mantle", region: mantle };
  const runtime = /^bedrock-runtime\.([a-z0-9-]+)\.amazonaws\.com$/.exec(host)?.[1];
  return runtime ? { service: "bedrock", region: runtime } : undefined;
}

export function urlOf(text: string): URL | undefined {
  return /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

/** Leaves out a URL's password and query. */
export function labelOf({ model, baseUrl }: Endpoint): string {
  const url = urlOf(baseUrl);
  return url ? `${model} at ${url.origin}${url.pathname}` : model;
}
