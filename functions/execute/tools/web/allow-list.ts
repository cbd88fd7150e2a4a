import { type NetworkSettings, parseHostRule } from "../../../../shared/config/web.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";

/** How `network.allow` covers a host: by its own name, by `*.domain`, or only as one of all public hosts. */
export type Listing = "exact" | "domain" | "any" | "none";

export function portOf({ port, protocol }: Pick<URL, "port" | "protocol">): number {
  return Number(port) || (protocol === "https:" ? 443 : 80);
}

export function listingOf({ allow }: NetworkSettings, hostname: string, port: number): Listing {
  if (!allow) return "any";
  const hosts = allow.flatMap((entry) => {
    const rule = parseHostRule(entry);
    return rule && (rule.port ?? port) === port ? [rule.host] : [];
  });
  if (hosts.includes(hostname)) return "exact";
  if (hosts.some((host) => host.startsWith("*.") && hostname.endsWith(host.slice(1)))) return "domain";
  return hosts.includes("*") ? "any" : "none";
}

/** Applies every rule that needs no DNS. The rules on addresses apply when a connection is made. */
export function permittedUrl(network: NetworkSettings, text: string, base?: URL): URL {
  if (!URL.canParse(text, base?.href)) {
    throw new ErrandError("bad_url", `"${text.slice(0, 200)}" is not a URL. Give a whole one, starting with https://.`);
  }
  const url = new URL(text, base);
  if (url.protocol !== "http:" && url.protocol !== "https:") {
    throw new ErrandError("url_refused", `Only http and https URLs can be opened, not ${url.protocol} ones.`);
  }
  if (url.username || url.password) {
    throw new ErrandError("url_refused", "A URL with a user name or password in it cannot be opened.");
  }
  if (listingOf(network, url.hostname, portOf(url)) === "none") {
    throw new ErrandError("url_refused", `${url.host} is not listed in the network.allow setting.`);
  }
  return url;
}

/** `*` opens every public host, and so vouches for none of them. */
export function unlistedUrls(network: NetworkSettings, text: string): string[] {
  if (!URL.canParse(text)) return [text];
  const url = new URL(text);
  const listing = listingOf(network, url.hostname, portOf(url));
  return listing === "exact" || listing === "domain" ? [] : [text];
}
