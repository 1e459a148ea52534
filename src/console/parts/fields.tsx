// Labelled controls for forms.
import type { ComponentChildren, InputHTMLAttributes, JSX, SelectHTMLAttributes } from "preact";
import { useId } from "preact/hooks";
import { sentence } from "../figures.js";
import type { FormField, Problem } from "./form.js";
import { Notice } from "./notice.js";

/** IDs, names and tokens are not prose: nothing may correct or remember them. */
export const VERBATIM = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: false } as const;

interface Labels {
  label: string;
  name?: string;
  hint?: string | undefined;
  /** The form's. It is shown if it is about this field. */
  problem?: Problem | undefined;
}

type FrameProps = Labels & { control(attributes: object): JSX.Element };

function Frame({ label, name, hint, problem, control }: FrameProps): JSX.Element {
  const id = useId();
  const wrong = name !== undefined && problem?.field === name ? problem.message : undefined;
  const notes = [wrong && `${id}-problem`, hint && `${id}-hint`].filter(Boolean).join(" ");
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {control({ id, name, "aria-invalid": wrong !== undefined, "aria-describedby": notes || undefined })}
      {wrong && (
        <p id={`${id}-problem`} class="problem" role="alert">
          {wrong}
        </p>
      )}
      {hint && (
        <p class="quiet" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

type TextProps = Labels & InputHTMLAttributes<HTMLInputElement>;

export function TextField({ label, name, hint, problem, ...input }: TextProps): JSX.Element {
  return <Frame {...{ label, name, hint, problem }} control={(own) => <input {...VERBATIM} {...own} {...input} />} />;
}

type ChoiceProps = Labels & { children: ComponentChildren } & SelectHTMLAttributes<HTMLSelectElement>;

export function ChoiceField({ label, name, hint, problem, ...select }: ChoiceProps): JSX.Element {
  return <Frame {...{ label, name, hint, problem }} control={(own) => <select {...own} {...select} />} />;
}

export function optionsOf(values: readonly string[]): JSX.Element[] {
  return values.map((value) => (
    <option key={value} value={value}>
      {value}
    </option>
  ));
}

interface DescribedProps {
  field: FormField;
  problem: Problem | undefined;
  /** If the form keeps it. */
  value?: string;
}

/** The control that a field's description calls for. One that is left at its default is not sent. */
export function DescribedField({ field, problem, value }: DescribedProps): JSX.Element {
  const { name, label, help, usual, isRequired } = field;
  const shared = { name, label, problem, value, hint: help && sentence(help), "aria-required": isRequired };
  if (field.type === "switch") {
    return (
      <ChoiceField {...shared}>
        <option value="">no</option>
        <option value="true">yes</option>
      </ChoiceField>
    );
  }
  if (field.type !== "choice") return <TextField {...shared} placeholder={usual} />;
  return (
    <ChoiceField {...shared} hint={help && `${shared.hint} Default: ${usual}.`}>
      {!isRequired && <option value="">default</option>}
      {optionsOf(field.choices)}
    </ChoiceField>
  );
}

/** A problem that no one field has. */
export function FormProblem({ problem }: { problem: Problem | undefined }): JSX.Element | null {
  return problem && problem.field === undefined ? <Notice tone="bad">{problem.message}</Notice> : null;
}
