// Who may do what: tokens on every protocol, and the hosts and origins of HTTP.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import { z } from "zod";
import { show } from "../text.js";
import { Refusal } from "./faults.js";

export interface Token {
  /** 8 to 255 visible ASCII characters. */
  token: string;
  /** `admin` may also create generators. `metrics` may only read /metrics. Default `issue`. */
  scope?: "issue" | "admin" | "metrics";
  /** Whose it is, as metrics and logs show it. */
  label?: string;
  /** The names that it is good for. A `*` at the end stands for any rest. Default: all. */
  names?: readonly string[];
  /** Allows fewer than 8 characters, for old clients whose token cannot be changed. Not for an admin token. */
  allowShort?: boolean;
}

export interface AccessOptions {
  /** With any, a request needs one. With none, anyone may issue and nobody may create. */
  tokens?: readonly Token[];
  /** Lets callers without a token issue although there are tokens. */
  allowAnonymous?: boolean;
  /** The origins of other sites whose pages may call, such as `https://shop.example`, or `*`. */
  allowedOrigins?: readonly string[];
  /** The host names that a request without a token may use, beside `localhost` and addresses, or `*`. */
  allowedHosts?: readonly string[];
  /** As `1:HEX,2:HEX`. With them, `/v1/inspect` gives a public ID's number to an admin token for all names. */
  publicIdKeys?: string;
}

const TOKEN_FIX = "give 8 to 255 visible ASCII characters, with no space.";

const isOrigin = (text: string): boolean => text === "*" || (URL.canParse(text) && new URL(text).origin === text);

/** @internal So that the types of `hapax-id/server` do not need zod's. */
export const accessShape = {
  tokens: z
    .array(
      z
        .strictObject({
          token: z.string().regex(/^[!-~]{1,255}$/, TOKEN_FIX),
          scope: z.enum(["issue", "admin", "metrics"]).optional(),
          label: z
            .string()
            .regex(/^[\w.:-]{1,64}$/, "give 1 to 64 letters, digits, or any of _ . : -")
            .optional(),
          names: z
            .array(z.string().regex(/^(?!$)[\w.:-]{0,128}\*?$/, "give a name, or the start of one and then *."))
            .min(1, "give at least one name, or leave it out for all.")
            .optional(),
          allowShort: z.boolean().optional(),
        })
        .refine(({ token, scope, allowShort }) => token.length >= 8 || (allowShort && scope !== "admin"), {
          path: ["token"],
          error: TOKEN_FIX,
        })
        .refine(({ scope, names }) => scope !== "metrics" || !names, {
          path: ["names"],
          error: "metrics cover all names, so leave it out.",
        }),
    )
    .optional(),
  allowAnonymous: z.boolean().optional(),
  publicIdKeys: z.string().optional(),
  allowedOrigins: z
    .array(z.string().refine(isOrigin, 'give an origin such as "https://shop.example", with no path, or *.'))
    .optional(),
  allowedHosts: z.array(z.string().regex(/^([\w.-]+|\*)$/, "give a host name with no port, or *.")).optional(),
};

type Rule = Omit<Token, "token">;

/** What one caller may do. */
export class Grant {
  readonly coversAll: boolean;
  /** For any name at all. */
  readonly isAdmin: boolean;
  readonly isAdminOfAll: boolean;
  readonly mayReadMetrics: boolean;
  readonly label: string | undefined;
  /** How many it has made since the metrics last took them. */
  requests = 0;
  readonly #rules: readonly Rule[];

  constructor(all: readonly Rule[]) {
    const rules = all.filter(({ scope }) => scope !== "metrics");
    this.#rules = rules;
    this.label = all.find(({ label }) => label)?.label;
    this.coversAll = rules.some(({ names }) => names?.includes("*") ?? true);
    this.mayReadMetrics = this.coversAll || rules.length < all.length;
    this.isAdmin = rules.some(({ scope }) => scope === "admin");
    this.isAdminOfAll = rules.some(({ scope, names }) => scope === "admin" && (names?.includes("*") ?? true));
  }

  covers(name: string): boolean {
    return this.coversAll || this.#rules.some((rule) => covers(rule, name));
  }

  checkIssue(name: string): void {
    if (!this.covers(name))
      throw new Refusal("FORBIDDEN", `This token is not good for ${show(name)}. Use one whose names cover it.`);
  }

  checkAdmin(name: string): void {
    if (this.#rules.some((rule) => rule.scope === "admin" && covers(rule, name))) return;
    const fix = "Give the server one (HAPAX_ADMIN_TOKEN) and send it, or use `hapax create`.";
    throw new Refusal("FORBIDDEN", `Creating ${show(name)} needs an admin token that is good for it. ${fix}`);
  }
}

function covers({ names }: Rule, name: string): boolean {
  return names?.some((each) => (each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : each === name)) ?? true;
}

/** Digests have one length, so comparing them says nothing of a token's. */
const digestOf = (token: string): Buffer => createHash("sha256").update(token).digest();

export class Access {
  /** What a caller without a token may do, if anything. */
  anonymous: Grant | undefined;
  hasTokens = false;
  /** `rules` is the token's entries as text. */
  #tokens: { digest: Buffer; rules: string; grant: Grant }[] = [];
  readonly #allowsAnonymous: boolean;
  readonly #origins: ReadonlySet<string>;
  readonly #hosts: ReadonlySet<string>;
  #lastGoodHost = "localhost";

  constructor({ tokens = [], allowAnonymous = false, allowedOrigins = [], allowedHosts = [] }: AccessOptions) {
    this.#allowsAnonymous = allowAnonymous;
    this.anonymous = new Grant([{}]);
    this.setTokens(tokens);
    this.#origins = new Set(allowedOrigins);
    this.#hosts = new Set(["localhost", ...allowedHosts.map((host) => host.toLowerCase())]);
  }

  /** A token whose entries are as they were keeps its grant, and so its connections. */
  setTokens(tokens: readonly Token[]): void {
    if (tokens.length === 0) return;
    this.hasTokens = true;
    if (!this.#allowsAnonymous) this.anonymous = undefined;
    this.#tokens = [...new Set(tokens.map(({ token }) => token))].map((token) => {
      // A token that is listed twice has the rights of both entries.
      const entries = tokens.filter((entry) => entry.token === token).map(({ token: _, ...rule }) => rule);
      const [digest, rules] = [digestOf(token), JSON.stringify(entries)];
      const kept = this.#tokens.find((old) => old.rules === rules && old.digest.equals(digest));
      return kept ?? { digest, rules, grant: new Grant(entries) };
    });
  }

  /** Those in force. */
  get grants(): Grant[] {
    return [...this.#tokens.map(({ grant }) => grant), ...(this.anonymous ? [this.anonymous] : [])];
  }

  get hasAdminToken(): boolean {
    return this.#tokens.some(({ grant }) => grant.isAdmin);
  }

  /** An admin token that lasts as long as this process. Every other caller keeps the rights that it had. */
  newAdminToken(): string {
    const token = randomBytes(24).toString("base64url");
    this.#tokens.push({ digest: digestOf(token), rules: "", grant: new Grant([{ scope: "admin" }]) });
    return token;
  }

  /** Undefined for a wrong token, or for none where one is needed. A server that was given none ignores a wrong one. */
  grantOf(token: string | undefined): Grant | undefined {
    if (token === undefined || this.#tokens.length === 0) return this.anonymous;
    const digest = digestOf(token);
    let found: Grant | undefined;
    for (const each of this.#tokens) if (timingSafeEqual(each.digest, digest)) found = each.grant;
    return found ?? (this.hasTokens ? undefined : this.anonymous);
  }

  allowsOrigin(origin: string): boolean {
    return this.#origins.has(origin) || this.#origins.has("*");
  }

  /** A page can point its own name at this server, and is then of the same origin. It cannot do so with an address. */
  allowsHost(host: string): boolean {
    if (host === this.#lastGoodHost) return true;
    const name = host.toLowerCase().replace(/\.?(:\d+)?$/, "");
    const isGood = this.#hosts.has(name) || this.#hosts.has("*") || isIP(name.replace(/^\[(.*)\]$/, "$1")) !== 0;
    if (isGood) this.#lastGoodHost = host;
    return isGood;
  }
}
