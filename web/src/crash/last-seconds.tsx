import { Kind } from "../profile/payload";
import { formatBytes, formatCount, formatTime } from "../text/format";
import { FrameName } from "../ui/method-name";
import { TypeName } from "../ui/site";
import { amount, type Column, figure, Table } from "../ui/table";
import type { Collected, Crash, Running, Thrown } from "./payload";

const FIRST_ROWS = 5;

export function words<Row>(heading: string, value: (row: Row) => string): Column<Row> {
  return { heading, value, cell: (row) => <bdi title={value(row)}>{value(row)}</bdi> };
}

function methods<Row>(heading: string, value: (row: Row) => string): Column<Row> {
  return { heading, value, cell: (row) => <FrameName name={value(row)} kind={Kind.managed} /> };
}

/** For a figure that is -1 where it is not known. */
const ifKnown = (format: (value: number) => string) => (value: number) =>
  value < 0 ? "" : format(value);

interface Props<Row> {
  label: string;
  event: string;
  rows: Row[] | null;
  columns: Column<Row>[];
}

function Part<Row>({ label, event, rows, columns }: Props<Row>) {
  if (rows?.length) return <Table {...{ label, rows, columns }} first={FIRST_ROWS} />;
  return (
    <p class="muted">
      {label}: {rows ? "none." : `not recorded; that takes -e ${event}.`}
    </p>
  );
}

export function LastSeconds({ crash }: { crash: Crash }) {
  const last = crash.last_seconds;
  const before = (heading: string) =>
    figure<Thrown | Collected>(heading, (row) => crash.offset_ns - row.offset_ns, formatTime);
  return (
    <section>
      <h2>The last {formatTime(last.duration_ns)}</h2>
      <Part<Running>
        label="Samples"
        event="cpu"
        rows={last.methods}
        columns={[
          amount("Samples", (row) => row.samples, formatCount, last.samples),
          methods("Running", (row) => row.name),
          methods("Called from", (row) => row.caller),
        ]}
      />
      <Part<Thrown>
        label="Exceptions"
        event="exceptions"
        rows={last.exceptions}
        columns={[
          before("Last, before"),
          figure("Thrown", (row) => row.count, formatCount),
          {
            heading: "Exception",
            value: (row) => row.name,
            cell: (row) => <TypeName name={row.name} />,
          },
          words("Last message", (row) => row.message),
        ]}
      />
      <Part<Collected>
        label="Collections"
        event="runtime"
        rows={last.collections}
        columns={[
          before("Before"),
          words("Collected", (row) => row.collected),
          words("Cause", (row) => row.cause),
          figure("Pause", (row) => row.pause_ns ?? -1, ifKnown(formatTime)),
          figure("Heap left", (row) => row.heap_after ?? -1, ifKnown(formatBytes)),
        ]}
      />
    </section>
  );
}
