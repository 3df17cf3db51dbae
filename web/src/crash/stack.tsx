import { useState } from "preact/hooks";
import { Kind } from "../profile/payload";
import { baseName, countOf } from "../text/format";
import { FrameName } from "../ui/method-name";
import { sourceOf } from "../ui/site";
import type { StackRow } from "./payload";

const FIRST_ROWS = 24;

function originOf({ name, file, line, module }: StackRow): string {
  const library = name.startsWith(`${baseName(module)}+`) ? "" : baseName(module);
  return sourceOf({ process: 0, method: "", file, line }) || library;
}

/** The innermost frame first. */
export function Stack({ rows }: { rows: StackRow[] }) {
  const [shown, setShown] = useState(FIRST_ROWS);
  return (
    <>
      <ol class="stack">
        {rows.slice(0, shown).map((row) => (
          <li key={row.depth} class={row.kind}>
            <span class="depth muted">{row.depth}</span>
            <FrameName name={row.name} kind={Kind[row.kind]} />
            <bdi class="origin muted" title={row.file || row.module}>
              {originOf(row)}
            </bdi>
            {row.cycle > 0 && (
              <b class="recursion">
                {row.cycle > 1 && `these ${row.cycle} frames, `}
                {countOf(row.times, "time")} in a row
              </b>
            )}
          </li>
        ))}
      </ol>
      {rows.length > shown && (
        <button type="button" class="link" onClick={() => setShown(rows.length)}>
          Show the whole stack
        </button>
      )}
    </>
  );
}
