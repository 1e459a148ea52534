import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/sections.css";
import "./styles/generators.css";
import { type JSX, render } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { fragmentOf, SECTIONS, type Section, useAddress } from "./address.js";
import { Designer } from "./designer/designer.js";
import { Generators } from "./generators/generators.js";
import { useServer } from "./generators/use-server.js";
import { Inspect } from "./inspect/inspect.js";

function Console(): JSX.Element {
  const server = useServer();
  const address = useAddress();
  const { section, values, arrivals } = address;

  useLayoutEffect(() => {
    if (values.token === undefined) return;
    server.setToken(values.token);
    address.go(section, { token: undefined }, "correction");
  }, [values.token]);

  // The server's first answer changes the height of the page, and so where a section is.
  const hasAnswer = (server.listing ?? server.fault) !== undefined;
  useLayoutEffect(() => {
    if (section) document.getElementById(section)?.scrollIntoView();
  }, [arrivals, hasAnswer]);

  return (
    <>
      <header class="row masthead">
        <h1 class="row">
          <img src="?file=icon.svg" alt="" width={24} height={24} />
          Hapax
        </h1>
        <nav class="row" aria-label="Sections">
          {Object.entries(SECTIONS).map(([name, title]) => (
            <a
              key={name}
              href={fragmentOf({ section: name as Section, values })}
              onClick={() => document.getElementById(name)?.focus()}
            >
              {title}
            </a>
          ))}
        </nav>
      </header>
      <main>
        <Inspect address={address} server={server} />
        <Generators address={address} server={server} />
        <Designer address={address} />
      </main>
    </>
  );
}

history.scrollRestoration = "manual";
render(<Console />, document.body.appendChild(document.createElement("div")));
