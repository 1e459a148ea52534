import { BackgroundLoop } from "./background-loop.js";
import type { Environment } from "./environment.js";
import type { Scheduler } from "./scheduler.js";

const resume = (step: () => void): void => step();

/** For a process that lives on between calls. */
export function backgroundScheduler(host: Environment): Scheduler {
  return {
    hasBackground: true,
    environment: host,
    host,
    wait: (begin) => new Promise((resolve, reject) => begin(resolve, reject, resume)),
    outlast: (begin) => new Promise(begin),
    loop: (task) => new BackgroundLoop(task, host),
    fence: (start) => start(),
    atEnd() {},
    inBackground: (job) => new Promise((resolve) => resolve(job())).catch(() => {}),
    later: (delayMs, callback) => host.after(delayMs, callback, false),
  };
}
