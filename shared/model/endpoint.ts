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

/** Each distinct endpoint that may be asked to write, and what for. */
export function chatEndpoints(services: ModelServices): { uses: string[]; endpoint: Endpoint }[] {
  const wanted = [
    ...(["planner", "steps", "summary"] as const).map((role) => [role, endpointFor(services, { role })] as const),
    ["fallback", namedEndpoint(services, "fallback")] as const,
    ...Object.entries(services.manifest.agents).map(
      ([name, { model }]) =>
        [`agent ${name}`, model ? endpointFor(services, { role: "planner", model }) : undefined] as const,
    ),
  ];
  const distinct = new Map<string, { uses: string[]; endpoint: Endpoint }>();
  for (const [use, endpoint] of wanted) {
    if (!endpoint) continue;
    const key = fingerprint({ ...endpoint, names: null });
    const entry = distinct.get(key) ?? { uses: [], endpoint };
    entry.uses.push(use);
    distinct.set(key, entry);
  }
  return [...distinct.values()];
}

function endpointOf(services: ModelServices, choice: ModelChoice, path: string, modelSetting = path): Endpoint {
  const settings: EndpointSettings = typeof choice === "string" ? { model: choice } : choice;
  const defaultUrl = services.defaultModel.baseUrl || OPENAI_URL;
  const baseUrl = settings.baseUrl ?? defaultUrl;
  const takesDefaultKey = !settings.apiKey && urlOf(baseUrl)?.origin === urlOf(defaultUrl)?.origin;
  const keySetting = typeof settings.apiKey === "object" ? `the secret ${settings.apiKey.secret}` : `${path}.apiKey`;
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
      apiKey: takesDefaultKey ? "OPENAI_API_KEY" : keySetting,
    },
  };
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
