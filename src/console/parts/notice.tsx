import { type ComponentChildren, type JSX, toChildArray } from "preact";

interface Props {
  tone: "good" | "warning" | "bad";
  title?: string;
  children?: ComponentChildren;
}

export function Notice({ tone, title, children }: Props): JSX.Element {
  return (
    <p class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {title && <strong>{title}</strong>}{" "}
      {toChildArray(children).map((child) => (typeof child === "string" ? withCommands(child) : child))}
    </p>
  );
}

export function Warnings({ texts }: { texts: readonly string[] }): JSX.Element[] {
  return texts.map((text) => (
    <Notice key={text} tone="warning">
      {text}
    </Notice>
  ));
}

/** Messages put a command between backticks, or after "run:" at their end. */
export function withCommands(text: string): ComponentChildren {
  const pieces = text.replace(/(?<=run: )hapax .*$/, "`$&`").split(/`(hapax [^`]*)`/);
  return pieces.map((piece, index) => (index % 2 === 1 ? <code key={index}>{piece}</code> : piece));
}
