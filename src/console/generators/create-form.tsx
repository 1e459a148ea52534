import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { definitionRows, type GeneratorKind, KINDS } from "../../issuing/index.js";
import { sentence } from "../figures.js";
import { ChoiceField, DescribedField, FormProblem, optionsOf, TextField } from "../parts/fields.js";
import { type FormField, type Problem, problemIn, useForm } from "../parts/form.js";
import { Notice } from "../parts/notice.js";
import { type Created, createGenerator, type Fault, type Listing } from "./api.js";
import { creationFields, labelOf, textsOf } from "./kind-fields.js";
import type { Server } from "./use-server.js";

const NAME: FormField = { name: "name", label: "Name", type: "text", isRequired: true };
const TOKEN: FormField = { name: "adminToken", label: "Admin token", type: "text", isRequired: true };

interface Props {
  server: Server;
  right: Listing["create"];
  onCreated(name: string): void;
}

export function CreateCard(props: Props): JSX.Element {
  return (
    <details class="card create">
      <summary>
        <h3>Create a generator</h3>
      </summary>
      {props.right === "off" ? (
        <Notice tone="warning" title="This server has no admin token, so it cannot create one.">
          Run <code>hapax create</code> on its store, or start the server with <code>HAPAX_ADMIN_TOKEN</code> set.
        </Notice>
      ) : (
        <CreateForm {...props} />
      )}
    </details>
  );
}

function CreateForm({ server, right, onCreated }: Props): JSX.Element {
  const form = useForm(server.recoveries);
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [done, setDone] = useState<string>();
  /** A change to a generator that exists, with the request that would make it. */
  const [proposal, setProposal] = useState<{ text: string; confirm(): Promise<void> }>();
  // A field that has not been touched shows what the store has under that name, so that one option can be widened.
  const stored = server.listing?.generators.find(({ name }) => name === typed.name?.trim())?.definition;
  const kind = (typed.kind ?? stored?.kind ?? Object.keys(KINDS)[0]) as GeneratorKind;
  const pinned = stored?.kind === kind ? textsOf(stored) : {};
  const texts = { ...pinned, ...typed };
  const options = creationFields(kind, texts.pattern ?? "");
  const fields = [...(right === "allowed" ? [] : [TOKEN]), NAME, ...options];

  const refuse = (fault: Fault): void => {
    const isToken = right !== "allowed" && (fault.code === "UNAUTHORIZED" || fault.code === "FORBIDDEN");
    const wrongToken = { field: TOKEN.name, message: "This is not an admin token for that name." };
    form.report(isToken ? wrongToken : (mismatchIn(fault) ?? problemIn(fault, fields)));
  };
  const mismatchIn = ({ code, option }: Fault): Problem | undefined => {
    if (code !== "DEFINITION_MISMATCH") return undefined;
    if (option === "kind")
      return {
        field: NAME.name,
        message: `It is taken by a ${stored?.kind ?? "generator of another kind"}. Choose another.`,
      };
    const field = options.find(({ name }) => name.split(".")[0] === option && texts[name] !== pinned[name]);
    if (!stored || !field) return undefined;
    const has = `${typed.name?.trim()} exists, and has ${pinned[field.name] ?? "none"} here`;
    return { field: field.name, message: `${has}. Only the options that say so can change, and they can only grow.` };
  };
  const edit = ({ name, value }: HTMLInputElement): void => {
    const isNextGenerator = name === NAME.name && done !== undefined;
    const kept = name === "kind" ? { name: typed.name ?? "" } : isNextGenerator ? {} : typed;
    setTyped({ ...kept, [name]: value });
    reset();
  };
  const propose = async (): Promise<void> => {
    reset();
    const values = form.read(fields) as { name: string; adminToken?: string } | undefined;
    if (!values) return;
    const { name, adminToken = server.token, ...given } = values;
    const confirm = async (): Promise<void> => {
      const outcome = await createGenerator(adminToken, name, { kind, ...given });
      setProposal(undefined);
      if (outcome.fault) return refuse(outcome.fault);
      const { reply, status } = outcome;
      const unchanged = status === 201 ? `Created ${name}.` : `The store has ${name} already. Nothing has changed.`;
      setDone(reply.was ? `Changed ${name}: ${changesIn(reply)}.` : unchanged);
      onCreated(name);
    };
    const { reply, fault } = await createGenerator(adminToken, name, { kind, ...given, dryRun: true });
    if (fault) refuse(fault);
    else if (reply.was) setProposal({ text: `${name} exists. This would change ${changesIn(reply)}.`, confirm });
    else await confirm();
  };
  const reset = (): void => {
    form.report();
    setDone(undefined);
    setProposal(undefined);
  };

  return (
    <form
      class="stack"
      method="post"
      onInput={({ target }) => edit(target as HTMLInputElement)}
      {...form.propsFor(proposal?.confirm ?? propose)}
    >
      <p class="quiet">A generator cannot be deleted, and only the options that say so can be changed later.</p>
      {right !== "allowed" && (
        <TextField
          label={TOKEN.label}
          name={TOKEN.name}
          type="password"
          hint="Creating needs one. If hapax serve printed a link when it started, open that instead."
          problem={form.problem}
        />
      )}
      <div class="form-grid">
        <DescribedField
          field={{
            ...NAME,
            help:
              stored && `it is taken by a ${stored.kind}${stored.kind === kind ? ", whose options are filled in" : ""}`,
          }}
          problem={form.problem}
        />
        <ChoiceField label="Kind" name="kind" hint={sentence(KINDS[kind].summary)} value={kind}>
          {optionsOf(Object.keys(KINDS))}
        </ChoiceField>
        {options.map((field) => (
          <DescribedField
            key={`${kind} ${field.name}`}
            field={field}
            problem={form.problem}
            value={texts[field.name] ?? ""}
          />
        ))}
      </div>
      <FormProblem problem={form.problem} />
      {proposal && (
        <Notice tone="warning" title={proposal.text}>
          It cannot be undone. Change it too in code or a config file that gives the old value.
        </Notice>
      )}
      <div class="row">
        <button type="submit" class="primary" aria-disabled={form.isBusy}>
          {proposal ? "Change it" : "Create"}
        </button>
        {proposal && (
          <button type="button" onClick={reset}>
            Leave it as it is
          </button>
        )}
      </div>
      {done && <Notice tone="good">{done}</Notice>}
    </form>
  );
}

/** Such as "max from 100 to 999". */
function changesIn({ definition, was = definition }: Created): string {
  const specs = KINDS[definition.kind].options;
  const before = new Map(definitionRows(specs, was));
  return definitionRows(specs, definition)
    .filter(([option, text]) => before.get(option) !== text)
    .map(([option, text]) => `${labelOf(option).toLowerCase()} from ${before.get(option)} to ${text}`)
    .join(", and ");
}
