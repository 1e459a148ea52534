export type ShowCount = (count: number, step?: string) => void;

/** Runs a job, and shows on a terminal how far it is. If it prints there as it goes, that is progress enough. */
export async function withCount<Result>(job: (show: ShowCount) => Promise<Result>, prints = false): Promise<Result> {
  if (!process.stderr.isTTY || (prints && process.stdout.isTTY)) return job(() => {});
  const { default: createSpinner } = await import("yocto-spinner");
  const spinner = createSpinner();
  return job((count, step = "reading") => {
    spinner.start().text = `${step}: ${count.toLocaleString("en-US")}`;
  }).finally(() => spinner.stop());
}
