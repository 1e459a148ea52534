import type { HapaxEvent } from "../events.js";
import { invalidOption } from "../options.js";
import type { Finding } from "./store.js";

export type NamedFinding = Required<Finding>;

/** The names of a witness's and a counter's findings say so, or acknowledging one would hide the store's too. */
export function nameFindings(findings: readonly Finding[], role: "store" | "witness" | "counter"): NamedFinding[] {
  return findings.map(({ setting, name = setting, message, fix }) => ({
    name: role === "store" ? name : `${role}:${name}`,
    setting,
    message: role === "witness" ? `The witness: ${message}` : message,
    fix,
  }));
}

/** No list of names is checked, since a custom store has its own. A mistyped name hides nothing. */
export function toAcknowledged(names: unknown = []): ReadonlySet<string> {
  if (Array.isArray(names) && names.every((name) => typeof name === "string" && name !== "")) return new Set(names);
  throw invalidOption(
    "acknowledge",
    names,
    'give a list of the names of findings, such as ["postgres-async-standby"].',
  );
}

export function describeFinding({ name, setting, message, fix }: NamedFinding): string {
  return `${message} ${fix}${name === setting ? "" : ` (To live with it, acknowledge ${name}.)`}`;
}

export function riskEvent(generator: string, finding: NamedFinding): HapaxEvent {
  return { type: "store-risk", generator, message: describeFinding(finding) };
}
