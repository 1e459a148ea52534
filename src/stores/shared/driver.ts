import { HapaxError } from "../../errors.js";
import { messageOf } from "../../text.js";

const BANNER = `--banner:js="import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);"`;

/**
 * Loads a database's driver. Pass `() => import("name")` with the name written out: the CommonJS build turns that into
 * `require`, which Jest needs, and bundlers can follow it.
 */
export async function loadDriver<Driver>(name: string, load: () => Promise<Driver>): Promise<Driver> {
  try {
    return await load();
  } catch (cause) {
    throw new HapaxError("INVALID_OPTION", `This store needs the package ${name}, which ${explain(name, cause)}`, {
      cause,
    });
  }
}

function explain(name: string, cause: unknown): string {
  const [reason = ""] = messageOf(cause).split("\n");
  const leaveOut = `mark ${name} as external (in esbuild, --external:${name}) and install it beside the bundle`;
  // libsql comes with Hapax, so it is seldom simply missing. No bundle can hold its native part.
  if (name !== "libsql" && /MODULE_NOT_FOUND$/.test(Object(cause).code) && reason.includes(`'${name}'`)) {
    return `is not installed. Run: npm install ${name}`;
  }
  if (name !== "libsql" && reason.startsWith("Dynamic require of")) {
    return `is CommonJS, and was bundled into an ES module that has no require. Either ${leaveOut}, or give esbuild: ${BANNER}`;
  }
  return `did not load (${reason}). If you bundle, ${leaveOut}. Otherwise reinstall your dependencies on this machine, with the optional ones.`;
}
