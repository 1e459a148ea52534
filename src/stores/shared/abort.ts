/** Settles as `work` does, or rejects as soon as the signal aborts. Drivers wait for ever on a silent connection. */
export function untilAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort);
    const stopListening = (): void => signal.removeEventListener("abort", abort);
    work.then(stopListening, stopListening);
    work.then(resolve, reject);
  });
}
