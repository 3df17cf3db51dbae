import { render } from "preact";
import type { Payload } from "./profile/payload";
import { shortCommand } from "./text/format";
import { App } from "./ui/app";
import { Notice } from "./ui/notice";

function load() {
  const payload: Payload = JSON.parse(document.getElementById("payload")?.textContent ?? "");
  for (const table of [payload.wall, payload.locks, payload.throws]) {
    for (const [row, site] of table?.sites.entries() ?? []) site.row = row;
  }
  const [first] = payload.recording.processes;
  if (first) document.title = `${shortCommand(first.command) || first.label} – hotwick`;
  return <App payload={payload} />;
}

const container = document.getElementById("app") ?? document.body;
try {
  render(load(), container);
} catch (error) {
  render(
    <Notice title="This page is damaged">
      <p>Its profile cannot be read: {String(error)}</p>
      <p>
        Write it again with <code>hotwick export FILE.wick -f html -o FILE.html</code>.
      </p>
    </Notice>,
    container,
  );
}
