import type { LookupAddress } from "node:dns";
import dns from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { Agent, buildConnector } from "undici";
import type { NetworkSettings } from "../../../../shared/config/web.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { listingOf, portOf } from "./allow-list.ts";

const GLOBAL_UNICAST = ipaddr.parseCIDR("2000::/3");

export function isPublicAddress(address: string): boolean {
  const ip = ipaddr.process(address);
  return ip.range() === "unicast" && (ip.kind() === "ipv4" || ip.match(GLOBAL_UNICAST));
}

const asUrlHost = (host: string): string => (isIP(host) === 6 ? `[${ipaddr.parse(host)}]` : host);

/**
 * Whether `host`, having resolved to `address`, may be connected to. A name that is listed exactly may be
 * an intranet server, but never leads to a link-local address, where clouds serve credentials.
 */
export function mayConnect(network: NetworkSettings, host: string, address: string, port: number): boolean {
  const listing = listingOf(network, asUrlHost(host), port);
  if (listing === "none") return false;
  if (isPublicAddress(address) || listingOf(network, asUrlHost(address), port) === "exact") return true;
  return listing === "exact" && (host === address || ipaddr.process(address).range() !== "linkLocal");
}

async function checkedAddresses(network: NetworkSettings, host: string, port: number): Promise<LookupAddress[]> {
  const family = isIP(host);
  const addresses = family ? [{ address: host, family }] : await dns.lookup(host, { all: true });
  if (addresses.every(({ address }) => mayConnect(network, host, address, port))) return addresses;
  throw new ErrandError(
    "url_refused",
    `${host} is a private address, or leads to one. To reach it, list "${asUrlHost(host)}:${port}" in the network.allow setting.`,
  );
}

/** Each connection goes to the very addresses that were checked, so a second DNS answer cannot redirect it. */
export function guardedAgent(network: NetworkSettings): Agent {
  return new Agent({
    connect(target, callback) {
      checkedAddresses(network, target.hostname, portOf(target))
        .then((addresses) => {
          const lookup: LookupFunction = (_host, _options, answer) => process.nextTick(answer, null, addresses);
          buildConnector({ lookup, autoSelectFamily: true })(target, callback);
        })
        .catch((error: Error) => callback(error, null));
    },
  });
}
