import { HapaxError } from "../../errors.js";
import { messageOf, printable, withoutUrlSecrets } from "../../text.js";

/** A URL as a message may show it, even a malformed one: without its credentials and its query. */
export function redactUrl(url: string): string {
  const [, scheme, rest = ""] = /^([a-z][a-z\d+.-]*:\/\/)(.*)$/is.exec(url) ?? [];
  // Text of another form, such as "user:secret@host" or "password=secret", has no part that is known to be safe.
  if (scheme === undefined) return /[:=@]/.test(url) ? "..." : printable(url);
  const at = rest.lastIndexOf("@");
  // An "@" after a "?" may end a password that holds a "?", or lie inside a password in the query.
  if (/[?#;]/.test(rest.slice(0, at + 1))) return `${scheme}...`;
  const location = rest
    .slice(at + 1)
    .replace(/[?#;\s].*/s, "")
    .replace(/=.*/s, "=...");
  // With the host left out, "user:secret" stands where "host:port" would.
  return printable(scheme + location.replace(/^([^[/]*?):(?!\d+(?:[,/]|$)).*/s, "$1:..."));
}

/** A driver's error, fit to be shown or to be a `cause`: only its message and code, since drivers attach their options. */
export function redactError(error: unknown): Error {
  if (error instanceof HapaxError) return error;
  const { code } = Object(error);
  return Object.assign(new Error(printable(withoutUrlSecrets(messageOf(error)))), code === undefined ? {} : { code });
}
