import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { AnyDefinition } from "../../issuing/index.js";
import { type Address, fragmentOf } from "../address.js";
import { counted } from "../figures.js";
import { isReadable } from "../inspect/readings.js";
import { CopyButton } from "../parts/copy-button.js";
import { DescribedField, FormProblem, TextField } from "../parts/fields.js";
import { type FormField, problemIn, useForm } from "../parts/form.js";
import { type Generator, issueIds } from "./api.js";
import { callFields } from "./kind-fields.js";
import type { Batch, Batches } from "./use-batches.js";
import type { Server } from "./use-server.js";

const MAX_COUNT = 100;
const COUNT: FormField = { name: "count", label: "How many", type: "text", isRequired: true };

interface Props {
  generator: Generator;
  definition: AnyDefinition;
  server: Server;
  batches: Batches;
  address: Address;
}

export function IssueForm({ generator, definition, server, batches, address }: Props): JSX.Element {
  const { name, store } = generator;
  const form = useForm(server.recoveries);
  const fields = callFields(definition);
  const all: FormField[] = [COUNT, ...fields];
  // A wider definition, a lifted seal or doubt, or the end of the server's trouble ends what a refusal may have been about.
  useEffect(() => form.report(), [JSON.stringify(definition)]);
  const troubles = [store?.sealed, server.listing?.standing?.inDoubt, generator.server.error].filter(Boolean).length;
  const before = useRef(troubles);
  useEffect(() => {
    if (troubles < before.current) form.report();
    before.current = troubles;
  }, [troubles]);

  const issue = async (): Promise<void> => {
    const options = form.read(all);
    if (!options) return;
    if (!(Number(options.count) >= 1 && Number(options.count) <= MAX_COUNT))
      return form.report({ field: COUNT.name, message: `Give a whole number from 1 to ${MAX_COUNT}.` });
    const { reply, fault } = await issueIds(server.token, name, options);
    if (fault) return form.report(problemIn(fault, all));
    const { count: _, ...particulars } = options;
    const given = Object.entries(particulars).flatMap(([option, value]) =>
      typeof value === "object" ? Object.entries(value as object) : [[option, value]],
    );
    const words = given.map((pair) => pair.join(" ")).join(", ");
    batches.add({ generator: name, ids: reply.ids, given: words, unixMs: Date.now() });
  };
  const own = batches.all.filter(({ generator }) => generator === name);
  const linkOf = (id: string): string =>
    fragmentOf({ section: "inspect", values: { ...address.values, id, as: name } });
  return (
    <section class="stack" aria-label="Issue IDs">
      <h4 class="row">
        Issue IDs <span class="quiet">They are real, and will not be issued again.</span>
      </h4>
      <form class="stack" onInput={() => form.report()} {...form.propsFor(issue)}>
        <div class="form-grid">
          <TextField label={COUNT.label} name="count" inputMode="numeric" defaultValue="3" problem={form.problem} />
          {fields.map((field) => (
            <DescribedField key={field.name} field={field} problem={form.problem} />
          ))}
        </div>
        <FormProblem problem={form.problem} />
        <div class="row">
          <button type="submit" class="primary" aria-disabled={form.isBusy}>
            Issue from {name}
          </button>
          {own.length > 0 && (
            <button type="button" onClick={() => batches.clear(name)}>
              Clear the list
            </button>
          )}
        </div>
      </form>
      <div class="batches" aria-live="polite">
        {own.map((batch) => (
          <Issued key={batch} batch={batch} linkOf={isReadable(definition) ? linkOf : undefined} />
        ))}
      </div>
    </section>
  );
}

function Issued({ batch, linkOf }: { batch: Batch; linkOf: ((id: string) => string) | undefined }): JSX.Element {
  const { ids, given, unixMs } = batch;
  return (
    <div class="row batch">
      <p class="quiet">
        {counted(ids.length, "ID")} at {new Date(unixMs).toLocaleTimeString()}
        {given && `, for ${given}`}
      </p>
      <CopyButton label="Copy IDs" text={ids.join("\n")} />
      <ul class="row issued" aria-label="Issued IDs">
        {ids.map((id) => (
          <li key={id}>{linkOf ? <a href={linkOf(id)}>{id}</a> : id}</li>
        ))}
      </ul>
    </div>
  );
}
