import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatCount } from "../text/format";
import { ShareBar } from "./share-bar";
import { type Action, unlessBusy } from "./site";

export interface Column<Row> {
  heading: string;
  meaning?: string | undefined;
  /** What it sorts by. A column of numbers is set to the right. */
  value: (row: Row) => number | string;
  cell: (row: Row) => ComponentChildren;
}

export function figure<Row>(
  heading: string,
  value: (row: Row) => number,
  format: (value: number) => string,
  meaning?: string,
): Column<Row> {
  return { heading, meaning, value, cell: (row) => format(value(row)) };
}

/** A figure, and a bar for its share of `whole`. */
export function amount<Row>(
  heading: string,
  value: (row: Row) => number,
  format: (value: number) => string,
  whole: number,
): Column<Row> {
  const cell = (row: Row) => (
    <span class="amount">
      {format(value(row))} <ShareBar part={value(row)} whole={whole} />
    </span>
  );
  return { heading, value, cell };
}

interface Props<Row> {
  label: string;
  /** In the order in which they first show. */
  rows: Row[];
  columns: Column<Row>[];
  /** What a click on a row does. One of its cells has a button for the same. */
  open?: (row: Row) => Action;
  /** How many rows it shows at first. */
  first?: number;
}

const FIRST_ROWS = 10;
const MORE_ROWS = 100;

/** Shows its first rows, and more on request. A click on a heading sorts it. */
export function Table<Row>({ label, rows, columns, open, first = FIRST_ROWS }: Props<Row>) {
  const [shown, setShown] = useState(first);
  const [order, setOrder] = useState<{ by: number; descending: boolean } | null>(null);
  const sorted = useMemo(() => {
    if (!order || !columns[order.by]) return rows;
    const { value } = columns[order.by];
    const compare = (a: Row, b: Row) => Number(value(a) > value(b)) - Number(value(a) < value(b));
    return [...rows].sort((a, b) => (order.descending ? compare(b, a) : compare(a, b)));
  }, [rows, order]);
  const kinds = columns.map(({ value }) =>
    rows.length > 0 && typeof value(rows[0]) === "number" ? "figure" : "words",
  );

  function heading({ heading, meaning }: Column<Row>, by: number) {
    const current = order?.by === by ? order : null;
    const descending = current ? !current.descending : kinds[by] === "figure";
    const direction = current?.descending ? "descending" : "ascending";
    return (
      <th key={heading} class={kinds[by]} aria-sort={current ? direction : "none"}>
        <button type="button" title={meaning} onClick={() => setOrder({ by, descending })}>
          {heading}
          {current && <i class={current.descending ? "chevron down" : "chevron up"} />}
        </button>
      </th>
    );
  }

  return (
    <div class="sheet">
      <table aria-label={label}>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>
          {sorted.slice(0, shown).map((row) => (
            <tr key={row} class={open?.(row) && "pointing"} onClick={unlessBusy(open?.(row))}>
              {columns.map(({ heading, cell }, index) => (
                <td key={heading} class={kinds[index]}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > shown && (
        <button type="button" class="link" onClick={() => setShown(shown + MORE_ROWS)}>
          Show more ({formatCount(rows.length - shown)} left)
        </button>
      )}
    </div>
  );
}
