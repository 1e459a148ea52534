import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { unreadIn } from "../../formats/inspection/read.js";
import { formatNames } from "../../formats/table.js";
import { type Address, fragmentOf } from "../address.js";
import { attempt } from "../attempt.js";
import { counted } from "../figures.js";
import type { Server } from "../generators/use-server.js";
import { optionsOf, VERBATIM } from "../parts/fields.js";
import { Notice, Warnings } from "../parts/notice.js";
import { PageSection } from "../parts/section.js";
import { ReadingCard } from "./reading-card.js";
import { readableOf, readingsOf, type ShownReading } from "./readings.js";
import { sharedTextOf } from "./shared-text.js";

const EXAMPLES = {
  Snowflake: "175928847299117063",
  UUIDv7: "017f22e2-79b0-7cc3-98c4-dc0c0c07398f",
  ULID: "01ARZ3NDEKTSV4RRFFQ69G5FAV",
  ObjectId: "56e1fc72e0c917e9c4714161",
  TypeID: "user_01h455vb4pex5vsknk084sn02q",
};

export function Inspect({ address, server }: { address: Address; server: Server }): JSX.Element {
  const { id = "", as = "" } = address.values;
  // The address has only the IDs. All that was pasted stays here, until the address changes in another way.
  const [pasted, setPasted] = useState({ text: "", id: "", arrivals: -1 });
  const texts = pasted.id === id && pasted.arrivals === address.arrivals ? [pasted.text] : id.split("\n");
  const text = texts.join(" ");
  const box = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState(text);
  const generators = readableOf(server.listing);
  const { definitions } = generators;
  const formats = formatNames().filter((name) => !definitions.has(name));
  const isUnknown = as !== "" && !definitions.has(as) && !formats.includes(as);
  const answer = useMemo(
    () =>
      text.trim() === "" || isUnknown
        ? undefined
        : attempt(() => texts.flatMap((each) => readingsOf(each, as, generators))),
    [text, as, server.listing],
  );
  const ask = (input: string, readAs: string): void => {
    const sharedAs = (name: string): string =>
      sharedTextOf(input, (each) => attempt(() => readingsOf(each, name, generators)));
    const shared = sharedAs(readAs) || sharedAs("");
    setTyped(input);
    setPasted({ text: input, id: shared, arrivals: address.arrivals });
    address.go("inspect", { id: shared || undefined, as: readAs || undefined });
  };

  // For a button that goes away when it is pressed.
  const askAsAny = (input: string): void => {
    ask(input, "");
    box.current?.focus();
  };

  useLayoutEffect(() => setTyped(text), [text, address.arrivals]);
  useLayoutEffect(() => {
    if ((address.section ?? "inspect") === "inspect") box.current?.focus({ preventScroll: true });
  }, [address.arrivals]);

  // A reading is never shown under another text than its own.
  const shown = typed === text ? answer : undefined;
  const isEmpty = typed.trim() === "";
  const ids = shown instanceof Error ? [] : (shown ?? []);
  const isSettled = as !== "" || (ids.length > 0 && ids.every(([first]) => first?.confidence === "likely"));
  const untried = shown && !isSettled && whyUntried(server);
  const unread =
    ids.length > 0
      ? unreadIn(
          text,
          ids.flat().map(({ id }) => ({ text: id })),
        )
      : [];
  const waiting = isUnknown ? whyUnknown(as, server) : "Press Enter to read it.";
  return (
    <PageSection
      name="inspect"
      purpose="What an ID is, when it was made and what it gives away. It is read in your browser."
    >
      <form
        class="row ask"
        onSubmit={(event) => {
          event.preventDefault();
          ask(typed, as);
          box.current?.select();
        }}
      >
        <input
          ref={box}
          type="text"
          aria-label="ID"
          placeholder="Paste an ID, a URL or a line of a log"
          value={typed}
          onInput={({ currentTarget: { value }, inputType }) =>
            inputType === "insertFromPaste" ? ask(value, as) : setTyped(value)
          }
          onPaste={({ currentTarget: input }) => {
            // Text that has been read is replaced, unless a part of it is selected.
            if (shown && input.selectionStart === input.selectionEnd) input.select();
          }}
          {...VERBATIM}
        />
        <select aria-label="Read as" value={as} onChange={(event) => ask(typed, event.currentTarget.value)}>
          <option value="">Any format</option>
          {isUnknown && optionsOf([as])}
          {definitions.size > 0 && <optgroup label="Generators">{optionsOf([...definitions.keys()])}</optgroup>}
          <optgroup label="Formats">{optionsOf(formats)}</optgroup>
        </select>
        <button type="submit" class="primary">
          Inspect
        </button>
      </form>
      <p class="quiet lead-in" role="status">
        {isEmpty ? "No ID at hand? Try one:" : shown ? !(shown instanceof Error) && leadIn(shown, as) : waiting}
      </p>
      {isEmpty && (
        <div class="row">
          {Object.entries(EXAMPLES).map(([name, example]) => (
            <button key={name} type="button" onClick={() => askAsAny(example)}>
              {name}
            </button>
          ))}
        </div>
      )}
      <div class="stack tight" key={text}>
        <Warnings texts={untried ? [untried, ...unread] : unread} />
        {shown instanceof Error ? (
          <Notice tone="bad">{shown.message}</Notice>
        ) : (
          shown && <Readings ids={shown} address={address} />
        )}
      </div>
    </PageSection>
  );
}

/** Every reading of one ID, or the likeliest of each of several. */
function Readings({ ids, address }: { ids: ShownReading[][]; address: Address }): JSX.Element[] {
  if (ids.length === 1) {
    return ids.flat().map((reading, index) => <ReadingCard key={index} reading={reading} isOpen={index === 0} />);
  }
  return ids.map(({ 0: first, length }) => {
    const reading = first as ShownReading;
    return (
      <ReadingCard key={reading.id} reading={reading} isOpen={false}>
        {length > 1 && (
          <a class="more" href={fragmentOf({ section: "inspect", values: { ...address.values, id: reading.id } })}>
            Read this ID alone, for its other readings
          </a>
        )}
      </ReadingCard>
    );
  });
}

function leadIn(ids: ShownReading[][], as: string): string {
  const [readings = []] = ids;
  if (ids.length > 1) return `${ids.length} IDs, ${as ? `read as ${as}` : "each with its likeliest reading"}.`;
  if (as !== "") return `Read as ${as}.`;
  if (readings.length === 1) return "1 reading.";
  const doubt = readings[0]?.confidence === "guess" ? " The ID does not say which format it has." : "";
  return `${counted(readings.length, "reading")}, likeliest first.${doubt}`;
}

function whyUntried({ listing, fault }: Server): string | undefined {
  const risk = "so an ID of your own may be misread.";
  if (listing)
    return listing.error && `The store cannot be read. Some of its generators may not have been tried, ${risk}`;
  const fix = fault?.code === "UNAUTHORIZED" ? "Give a token below." : "The server does not answer.";
  return fault && `The store's generators were not tried, ${risk} ${fix}`;
}

function whyUnknown(name: string, { listing, fault }: Server): string {
  if (listing) return `This server lists no generator named ${name} that has IDs to read. Choose another.`;
  return fault?.code === "UNAUTHORIZED" ? `To read it as ${name}, give a token below.` : "Asking the server…";
}
