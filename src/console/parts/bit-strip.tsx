import type { JSX } from "preact";

interface Span {
  name: string;
  bits: number;
  /** Without one, every bit is drawn as set. */
  value?: bigint;
}

const HUES: [names: RegExp, hue: string][] = [
  [/^time/, "time"],
  [/^(worker|machine|node|shard|generator)$/, "place"],
  [/^(sequence|counter|increment|clockSeq)$/, "count"],
  [/^(version|variant|mode)$/, "mark"],
];

/** The style that colours a field. One role has one colour in every format. */
export function hueOf(name: string): Record<string, string> {
  return { "--hue": `var(--${HUES.find(([names]) => names.test(name))?.[1] ?? "other"})` };
}

/** One cell for each bit, from the most significant: strong for 1, faint for 0. The text beside it says the same. */
export function BitStrip({ fields }: { fields: readonly Span[] }): JSX.Element {
  return (
    <span class="bit-strip" aria-hidden="true">
      {fields.map(({ name, bits, value }, index) => {
        const digits = value === undefined ? "1".repeat(bits) : value.toString(2).padStart(bits, "0");
        return (
          <svg
            key={index}
            style={{ ...hueOf(name), flexGrow: bits }}
            viewBox={`0 0 ${bits} 1`}
            preserveAspectRatio="none"
          >
            <title>{name}</title>
            <path class="zeros" d={cells(digits, "0")} />
            <path class="ones" d={cells(digits, "1")} />
          </svg>
        );
      })}
    </span>
  );
}

function cells(digits: string, digit: string): string {
  return [...digits].map((each, place) => (each === digit ? `M${place + 0.09} 0h.82v1h-.82z` : "")).join("");
}
