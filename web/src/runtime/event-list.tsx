import { useMemo, useState } from "preact/hooks";
import type { Payload } from "../profile/payload";
import { countOf, formatCount, formatTime } from "../text/format";
import { formatMoment } from "../timeline/range";
import { processOf } from "../ui/site";
import { type Column, figure, Table } from "../ui/table";
import { describeEvent, eventsOf, kindLabel, type RuntimeEvent } from "./events";
import type { Runtime } from "./payload";

interface Props {
  payload: Payload;
  runtime: Runtime;
}

interface Row extends RuntimeEvent {
  what: string;
  who: string;
}

const FIRST_ROWS = 30;
const NO_THREAD = "[no thread]";

function text(heading: string, value: (row: Row) => string): Column<Row> {
  const cell = (row: Row) => (
    <span class="site" title={value(row)}>
      <bdi class="name">{value(row)}</bdi>
    </span>
  );
  return { heading, value, cell };
}

const COLUMNS = [
  figure<Row>(
    "Time",
    (row) => row.timeNs,
    (ns) => formatMoment(ns, 1e6),
  ),
  figure<Row>(
    "Took",
    (row) => row.durationNs,
    (ns) => (ns > 0 ? formatTime(ns) : ""),
  ),
  text("Event", (row) => kindLabel(row.kind)),
  text("What", (row) => row.what),
  text("Thread", (row) => row.who),
];

function listRows({ payload: { threads, recording }, runtime }: Props): Row[] {
  return eventsOf(runtime).map((event) => {
    const { name, process } = threads[event.thread];
    const who = [name === NO_THREAD ? "" : name, processOf(recording, process)]
      .filter(Boolean)
      .join(", ");
    return { ...event, what: describeEvent(event), who };
  });
}

function LeftOut({ runtime }: { runtime: Runtime }) {
  const cut = runtime.kinds.filter(({ count, listed }) => listed < count);
  if (cut.length === 0) return null;
  const counts = cut.map(
    (kind) => `${kindLabel(kind)}: ${formatCount(kind.listed)} of ${formatCount(kind.count)}`,
  );
  return (
    <p class="left-out">
      The page holds only the longest, or else the first, of some events ({counts.join("; ")}). For
      all of them, use <code>hotwick export -f jsonl -e runtime</code>.
    </p>
  );
}

export function EventList({ payload, runtime }: Props) {
  const [wanted, setWanted] = useState("");
  const [type, setType] = useState("");
  const all = useMemo(() => listRows({ payload, runtime }), [payload, runtime]);
  const rows = useMemo(() => {
    const words = wanted.toLowerCase().split(" ");
    return all.filter(({ kind, what, who }) => {
      const known = `${kindLabel(kind)} ${what} ${who}`.toLowerCase();
      return (!type || kind.type === type) && words.every((word) => known.includes(word));
    });
  }, [all, wanted, type]);
  return (
    <section id="events">
      <h2>Events</h2>
      <div class="filters">
        <input
          id="event-search"
          type="text"
          aria-label="Search events"
          placeholder="Search events  ( / )"
          autocomplete="off"
          spellcheck={false}
          value={wanted}
          onInput={(event) => setWanted(event.currentTarget.value)}
        />
        <select aria-label="Kind of event" onChange={(event) => setType(event.currentTarget.value)}>
          <option value="">All kinds</option>
          {runtime.kinds.map((kind) => (
            <option key={kind.type} value={kind.type}>
              {kindLabel(kind)} (
              {formatCount(all.reduce((sum, row) => sum + (row.kind === kind ? row.count : 0), 0))})
            </option>
          ))}
        </select>
        <span class="muted" role="status">
          {countOf(rows.length, "event")}
        </span>
      </div>
      <LeftOut runtime={runtime} />
      {rows.length > 0 && <Table label="Events" rows={rows} columns={COLUMNS} first={FIRST_ROWS} />}
    </section>
  );
}
