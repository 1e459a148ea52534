// Faults that look like an outage to a driver, and that no wait will mend.
import { HapaxError } from "../../errors.js";
import { shutOut } from "../../records/barrier.js";
import { messageOf, printable } from "../../text.js";

/** An engine's parameters, as its users would write them. */
export interface TlsWays {
  /** Names the authority's file. */
  authority: string;
  /** Gets past a certificate that has another name. */
  otherName: string;
  /** Encrypts and checks nothing. */
  unchecked?: string;
  client: string;
  /** What to do for a server without TLS. */
  off: string;
}

/** Drivers wrap Node's errors and replace their codes, so only the words are left to go by. */
function diagnose(said: string, ways: TlsWays): [problem: string, fix: string] | undefined {
  const orUnchecked = ways.unchecked ? ` To encrypt without checking who answers, add ${ways.unchecked}.` : "";
  if (/self[- ]signed certificate|unable to (verify the first|get (local )?issuer) cert|signature failure/.test(said)) {
    const fix = `Download the CA certificate from your provider, and add ${ways.authority} to the URL's parameters.`;
    return ["has a TLS certificate from an authority that is not trusted here", fix + orUnchecked];
  }
  if (/does not match certificate|Cert does not contain/.test(said)) {
    const fix = `Connect by a name that it has, or add ${ways.otherName} to the URL's parameters.`;
    return ["has a TLS certificate for another name", fix];
  }
  if (/alert (certificate|bad certificate|unknown ca|unsupported certificate)/.test(said)) {
    return ["wants a client certificate that it trusts", `Add ${ways.client} to the URL's parameters.`];
  }
  if (/certificate (has expired|is not yet valid|revoked)/.test(said)) {
    const fix =
      "Check this machine's clock. Then have the certificate renewed, or download the provider's newer CA file.";
    return ["has a TLS certificate that is not valid now", fix];
  }
  if (/wrong version number|packet length too long|does not support (SSL|secure) connection/.test(said)) {
    return ["does not offer TLS, which the connection's settings ask for", `Check the port, or ${ways.off}.`];
  }
  if (/PEM routines|DECODER routines|key values mismatch|bad decrypt|mac verify failure/.test(said)) {
    return [
      "was not asked, since a TLS file cannot be used",
      "Check that the key is the certificate's, and its password.",
    ];
  }
  return undefined;
}

/** `STORE_DENIED` if TLS failed in a way that will not pass. */
export function tlsFault(error: unknown, server: string, ways: TlsWays): HapaxError | undefined {
  if (error instanceof HapaxError) return undefined;
  const said = messageOf(error);
  const [problem, fix] = diagnose(said, ways) ?? [];
  if (problem === undefined) return undefined;
  // OpenSSL puts its reason among addresses and the paths of its own source.
  const reason = /(?:routines:\w*:)([^:\n]+)/.exec(said)?.[1] ?? said.trim();
  return shutOut("tls", `The server ${printable(server)} ${problem} (${printable(reason)}). ${fix}`);
}
