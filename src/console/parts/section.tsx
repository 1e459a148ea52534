import type { ComponentChildren, JSX } from "preact";
import { SECTIONS, type Section } from "../address.js";

interface Props {
  name: Section;
  purpose: string;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function PageSection({ name, purpose, action, children }: Props): JSX.Element {
  return (
    <section id={name} aria-labelledby={`${name}-title`} tabIndex={-1}>
      <header class="row">
        <h2 id={`${name}-title`}>{SECTIONS[name]}</h2>
        <p>{purpose}</p>
        {action}
      </header>
      {children}
    </section>
  );
}
