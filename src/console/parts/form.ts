// Forms that are made from descriptions of their fields: reading one, and saying what is wrong beside its field.
import type { FormHTMLAttributes } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { HapaxError } from "../../errors.js";
import type { ValueSpec } from "../../issuing/index.js";
import { MAX_PART_LENGTH } from "../../patterns/parts.js";
import { sentence } from "../figures.js";

export type FormField = ValueSpec & {
  /** With a dot, as in `parts.brand`, its value goes inside another. */
  readonly name: string;
  readonly label: string;
  readonly help?: string | undefined;
  readonly usual?: string | undefined;
  readonly isRequired?: boolean | undefined;
  /** Whether spaces around its text count, as they do in a scope. */
  readonly isExact?: boolean;
};

export interface Problem {
  /** Without one, it is about the form as a whole. */
  field?: string | undefined;
  message: string;
  /** Whether it is about an outage, and so ends with that. */
  retryable?: boolean | undefined;
}

interface Form {
  /** For the `<form>`, which runs `job` when it is sent, but not while an earlier one is under way. */
  propsFor(job: () => void | Promise<void>): FormHTMLAttributes<HTMLFormElement>;
  isBusy: boolean;
  problem: Problem | undefined;
  /** Shows a problem and gives its field the focus, or clears the one that is shown. */
  report(problem?: Problem): void;
  /** The values that were given. If one is missing, it is reported and there are none. The server checks the rest. */
  read(fields: readonly FormField[]): Record<string, unknown> | undefined;
}

/** `recoveries` rises when an outage ends. */
export function useForm(recoveries = 0): Form {
  const ref = useRef<HTMLFormElement>(null);
  const [problem, setProblem] = useState<Problem>();
  const [isBusy, setBusy] = useState(false);
  const isRunning = useRef(false);
  useEffect(() => setProblem((shown) => (shown?.retryable ? undefined : shown)), [recoveries]);
  const report: Form["report"] = (found) => {
    setProblem(found);
    if (found?.field) (ref.current?.elements.namedItem(found.field) as HTMLElement | null)?.focus();
  };
  const read: Form["read"] = (fields) => {
    const data = new FormData(ref.current as HTMLFormElement);
    const values: Record<string, unknown> = {};
    for (const field of fields) {
      const typed = String(data.get(field.name) ?? "");
      const text = field.isExact ? typed : typed.trim();
      if (text === "" && field.isRequired) return void report({ field: field.name, message: "Fill this in." });
      if (text === "") continue;
      const [outer = "", inner] = field.name.split(".");
      const value = fromText(field, text);
      values[outer] = inner === undefined ? value : { ...Object(values[outer]), [inner]: value };
    }
    report();
    return values;
  };
  const mark = (value: boolean): void => {
    isRunning.current = value;
    setBusy(value);
  };
  const propsFor: Form["propsFor"] = (job) => ({
    ref,
    noValidate: true,
    // A quick server answers between the clicks of a double click, or before a held key repeats.
    onClick: (event) => event.detail > 1 && event.target instanceof HTMLButtonElement && event.preventDefault(),
    onKeyDown: (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
    onSubmit(event) {
      event.preventDefault();
      if (isRunning.current) return;
      mark(true);
      void Promise.resolve(job()).finally(() => mark(false));
    },
  });
  return { propsFor, isBusy, problem, report, read };
}

/** The server reads every number from text, which loses no digit. */
function fromText({ type }: FormField, text: string): unknown {
  if (type === "part-rules") return partRuleOf(text);
  return type === "list" ? itemsOf(text) : text;
}

function itemsOf(text: string): string[] {
  return text.split(/\s*,\s*/).filter(Boolean);
}

function partRuleOf(typed: string): object {
  const text = typed.replace(/\s*; *not counted$/, "");
  const [, most] = /^up to (\d+)$/.exec(text) ?? [];
  const rule = most ? { maxWidth: Number(most) } : isWidth(text) ? { width: Number(text) } : { values: itemsOf(text) };
  return text === typed ? rule : { ...rule, counted: false };
}

/** As a part's rule, `01` and `2026` can only be values. */
export function isWidth(text: string): boolean {
  return /^[1-9]\d?$/.test(text) && Number(text) <= MAX_PART_LENGTH;
}

/** Puts a refusal at the field of the option that it is about, under that field's label. */
export function problemIn(
  { message, retryable, option, fix = message }: Omit<Problem, "field"> & Pick<HapaxError, "option" | "fix">,
  fields: readonly Pick<FormField, "name" | "label">[],
): Problem {
  const field = fields.find(({ name }) => name === option);
  if (!field) return { message, retryable };
  const isOneWord = field.name === field.name.toLowerCase();
  return { field: field.name, message: sentence(isOneWord ? fix : fix.replace(field.name, field.label.toLowerCase())) };
}
