// The checks that come before any route. The Hono application and the path for one ID both use them.
import { show } from "../../text.js";
import type { Access, Grant } from "../access.js";
import { Refusal } from "../faults.js";

export interface Credentials {
  host: string;
  authorization: string | undefined;
}

export function credentialsOf({ headers, url }: Request): Credentials {
  return { host: headers.get("host") ?? new URL(url).host, authorization: headers.get("authorization") ?? undefined };
}

export function bearerToken(authorization: string | undefined): string | undefined {
  return authorization === undefined ? undefined : (/^bearer +(\S+)$/i.exec(authorization)?.[1] ?? "");
}

/** Undefined for a caller who needs a token and has not given a good one. It throws for a host that is not allowed. */
export function admit(
  access: Access,
  { host, authorization }: Credentials,
  token = bearerToken(authorization),
): Grant | undefined {
  const grant = access.grantOf(token);
  if (grant === undefined || grant !== access.anonymous || access.allowsHost(host)) return grant;
  const fix = "Add its name to allowedHosts (--allow-host), or use tokens.";
  throw new Refusal("FORBIDDEN", `A request without a token may not use the host ${show(host)}. ${fix}`);
}

export function needsToken(): Refusal {
  return new Refusal("UNAUTHORIZED", "This needs a valid token, as `Authorization: Bearer TOKEN`.");
}

/** Throws for a page of another origin that is not allowed. */
export function checkOrigin(access: Access, host: string, headers: Headers): void {
  const origin = headers.get("origin");
  const site = headers.get("sec-fetch-site");
  if (origin === null) {
    // An image or a script on another site names no origin. A link that a person follows is let through.
    const isEmbedded = site?.endsWith("-site") && headers.get("sec-fetch-dest") !== "document";
    if (isEmbedded) throw new Refusal("FORBIDDEN", "A page of another origin may not embed this.");
    return;
  }
  // The scheme is not compared, since a proxy may have ended TLS. A browser's own word holds where it gives one.
  const isSame = site === null ? origin.replace(/^https?:\/\//, "") === host.toLowerCase() : site === "same-origin";
  if (isSame || access.allowsOrigin(origin)) return;
  throw new Refusal(
    "FORBIDDEN",
    `The origin ${show(origin)} is not allowed. Add it to allowedOrigins (--allow-origin).`,
  );
}
