import { useMemo } from "preact/hooks";
import { matchLabels } from "../profile/label-sets";
import { holds, type Selection } from "../profile/narrow";
import { Kind, type Payload } from "../profile/payload";
import { ScopeNote } from "../selection/scope-note";
import type { Navigator } from "../state/navigator";
import { countOf, formatCount, formatTime } from "../text/format";
import { threadName } from "../text/labels";
import { formatMoment } from "../timeline/range";
import { Document } from "../ui/document";
import { useShortcuts } from "../ui/hooks";
import { FrameName } from "../ui/method-name";
import { type Column, figure, Table } from "../ui/table";
import { HitDetail } from "./hit-detail";
import type { Hit, Probes, Summary } from "./payload";
import { valuesOf } from "./values";

interface Props {
  payload: Payload;
  probes: Probes;
  navigator: Navigator;
  selection: Selection;
}

const FIRST_HITS = 25;

const METHOD: Column<{ method: string }> = {
  heading: "Method",
  value: (row) => row.method,
  cell: (row) => <FrameName name={row.method} kind={Kind.managed} />,
};

function time<Row>(heading: string, of: (row: Row) => number | null, meaning?: string) {
  return figure<Row>(
    heading,
    (row) => of(row) ?? 0,
    (ns) => (ns > 0 ? formatTime(ns) : ""),
    meaning,
  );
}

const SUMMARY_COLUMNS: Column<Summary>[] = [
  METHOD,
  { heading: "Probe", value: (row) => row.probe, cell: (row) => row.probe },
  figure("Calls", (row) => row.calls, formatCount),
  figure("Errors", (row) => row.errors, formatCount, "Calls that threw"),
  time("p50", (row) => row.p50Ns, "Half of the calls took no longer"),
  time("p99", (row) => row.p99Ns, "All but 1% of the calls took no longer"),
  time("Max", (row) => row.maxNs),
  time("Total", (row) => row.totalNs),
  figure("Hits", (row) => row.hits, formatCount),
  figure("Not kept", (row) => row.unshown, formatCount, "Hits, for the rate limit or for room"),
];

function hitColumns({ threads }: Payload, chosen: Hit | undefined, open: (hit: Hit) => () => void) {
  const values = (hit: Hit) =>
    valuesOf(hit.details)
      .map(([name, json]) => `${name} ${json}`)
      .join("  ·  ");
  const thread = (hit: Hit) => threadName(threads[hit.thread]);
  const columns: Column<Hit>[] = [
    {
      heading: "At",
      value: (hit) => hit.timeNs,
      cell: (hit) => (
        <button
          type="button"
          class="link"
          title="Show its values and its stack"
          aria-pressed={hit === chosen}
          onClick={open(hit)}
        >
          {formatMoment(hit.timeNs, 1e6)}
        </button>
      ),
    },
    time("Took", (hit) => hit.durationNs),
    METHOD,
    { heading: "Thread", value: thread, cell: (hit) => <bdi class="name">{thread(hit)}</bdi> },
    {
      heading: "Values",
      value: (hit) => hit.details,
      cell: (hit) => <bdi class="name values">{values(hit)}</bdi>,
    },
  ];
  return columns;
}

function Hits({ payload, probes: { hits, hitCount }, navigator, selection }: Props) {
  const { address, change } = navigator;
  const rows = useMemo(() => {
    const words = address.search.toLowerCase().split(" ");
    const passes = selection.label === null ? null : matchLabels(payload.labels, selection.label);
    return hits.filter((hit) => {
      if (passes && !passes[hit.labels]) return false;
      const known =
        `${hit.method} ${hit.details} ${payload.threads[hit.thread].name}`.toLowerCase();
      return (
        holds(selection, hit.timeNs, hit.thread) && words.every((word) => known.includes(word))
      );
    });
  }, [hits, address.search, selection]);
  const chosen = rows.find(({ tag }) => tag === address.row);
  const open = (hit: Hit) => () => change({ row: hit === chosen ? null : hit.tag }, "hit");
  useShortcuts(new Map([["/", () => document.getElementById("hit-search")?.focus()]]));

  return (
    <section id="hits">
      <h2>Hits</h2>
      <div class="filters">
        <input
          id="hit-search"
          type="text"
          aria-label="Search hits"
          placeholder="Search hits  ( / )"
          autocomplete="off"
          spellcheck={false}
          value={address.search}
          onInput={(event) => change({ search: event.currentTarget.value }, "search")}
        />
        <span class="muted" role="status">
          {countOf(rows.length, "hit")}
        </span>
      </div>
      {hits.length < hitCount && (
        <p class="left-out">
          The page lists only the slowest, or else the first, {formatCount(hits.length)} of{" "}
          {countOf(hitCount, "hit")}. For all of them, use <code>hotwick export -f jsonl</code>.
        </p>
      )}
      <div class="hits">
        <Table
          label="Hits"
          rows={rows}
          columns={hitColumns(payload, chosen, open)}
          open={open}
          first={FIRST_HITS}
        />
        {chosen && <HitDetail payload={payload} hit={chosen} />}
      </div>
    </section>
  );
}

export function ProbesView({ isShown, ...props }: Props & { isShown: boolean }) {
  const { summaries, hitCount } = props.probes;
  if (!isShown) return null;
  return (
    <Document name="probes" isShown={isShown}>
      <section>
        <h2>Probed methods</h2>
        <ScopeNote selection={props.selection}>
          The probe counted these for all of the time and all threads. The hits follow the
          selection.
        </ScopeNote>
        {summaries.length > 0 ? (
          <Table label="Probed methods" rows={summaries} columns={SUMMARY_COLUMNS} />
        ) : (
          <p class="muted">
            The page has no counts. A probe writes them as it ends, and a filter can leave them out.
          </p>
        )}
        {hitCount === 0 && (
          <p class="muted">
            No hit was kept. A trace keeps calls with <code>--args</code>, <code>--when</code> or{" "}
            <code>--slower-than</code>.
          </p>
        )}
      </section>
      {hitCount > 0 && <Hits {...props} />}
    </Document>
  );
}
