import { show } from "../../../text.js";
import { Refusal } from "../../faults.js";
import { reply, TEXT_TYPE } from "../replies.js";
import { route } from "../route.js";

const TYPES: Record<string, string> = {
  html: "text/html; charset=utf-8",
  js: "text/javascript; charset=utf-8",
  css: "text/css; charset=utf-8",
  svg: "image/svg+xml",
};

const POLICY = [
  "default-src 'none'",
  ...["script-src", "style-src", "img-src", "connect-src"].map((directive) => `${directive} 'self'`),
  ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((directive) => `${directive} 'none'`),
  "require-trusted-types-for 'script'",
].join("; ");

/** The page holds no secret: it asks the other routes, with the token that its user types. */
export const consoleRoute = route({
  method: "GET",
  path: "/",
  operation: "console",
  isOpen: true,
  async answer({ request }) {
    const { FILES } = await import("./console-files.js");
    const name = new URL(request.url).searchParams.get("file") ?? "index.html";
    if (!Object.hasOwn(FILES, name)) throw new Refusal("NOT_FOUND", `The console has no file ${show(name)}.`);
    const answer = reply(TYPES[name.slice(name.lastIndexOf(".") + 1)] ?? TEXT_TYPE, FILES[name] as string);
    Object.assign(answer.headers, { "content-security-policy": POLICY, "cross-origin-opener-policy": "same-origin" });
    return answer;
  },
});
