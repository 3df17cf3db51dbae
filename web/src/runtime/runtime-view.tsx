import { useRef } from "preact/hooks";
import type { Selection } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import { useSelected } from "../selection/hooks";
import { ScopeNote } from "../selection/scope-note";
import { countOf, formatBytes, formatCount, formatShare, formatTime } from "../text/format";
import { formatMoment, lengthOf, type Range } from "../timeline/range";
import { Facts } from "../ui/details";
import { Document } from "../ui/document";
import { useShortcuts } from "../ui/hooks";
import { processOf } from "../ui/site";
import { type Column, figure, Table } from "../ui/table";
import { EventList } from "./event-list";
import { describeEvent, eventsOf, kindLabel } from "./events";
import type { Runtime, RuntimeProcess, SpanGroup, Spans } from "./payload";
import { selectRuntime } from "./selected";

interface Props {
  payload: Payload;
  runtime: Runtime;
}

const MOST_EXHAUSTIONS = 5;

function words(heading: string, value: (group: SpanGroup) => string): Column<SpanGroup> {
  return { heading, value, cell: (group) => <bdi>{value(group) || "unknown"}</bdi> };
}

const COUNT = figure<SpanGroup>("Count", (group) => group.count, formatCount);
const PAUSED = figure<SpanGroup>("Paused", (group) => group.pauseNs, formatTime);
const LONGEST = figure<SpanGroup>("Longest", (group) => group.longestPauseNs, formatTime);
const TOOK = figure<SpanGroup>("Took", (group) => group.durationNs, formatTime);
const bytes = (heading: string) => figure<SpanGroup>(heading, (group) => group.bytes, formatBytes);

const COLLECTIONS = [
  words("Collected", (group) => group.name),
  words("Cause", (group) => group.cause),
  ...[COUNT, PAUSED, LONGEST, TOOK, bytes("Freed")],
];
const PAUSES = [words("Reason", (group) => group.name), COUNT, PAUSED, LONGEST];
const COMPILATIONS = [words("Tier", (group) => group.name), COUNT, TOOK, bytes("Code")];

/** Leaves out the columns that the runtime gave nothing for. */
function Groups(props: { title: string; summary: string; spans: Spans; all: Column<SpanGroup>[] }) {
  const { groups, groupCount } = props.spans;
  const columns = props.all.filter(({ value }) => groups.some(value));
  return (
    <section>
      <h2>{props.title}</h2>
      <p class="muted">
        {groups.length > 0 ? props.summary : "None was recorded."}
        {groups.length < groupCount && ` The heaviest ${groups.length} of ${groupCount} groups:`}
      </p>
      {groups.length > 0 && <Table label={props.title} rows={groups} columns={columns} />}
    </section>
  );
}

function ProcessParts({
  payload,
  of,
  range,
}: {
  payload: Payload;
  of: RuntimeProcess;
  range: Range | null;
}) {
  const { collections, collectors, pauses, compilations, counts } = of;
  const { recording, timeline } = payload;
  const wholeNs = timeline ? timeline.endNs - timeline.startNs : recording.durationNs;
  const timeNs = range ? lengthOf(range) : wholeNs;
  const stopping = ({ pauseNs }: Spans) =>
    pauseNs > 0
      ? ` stopped the program for ${formatTime(pauseNs)}, ${formatShare(Math.min(pauseNs, timeNs), timeNs)} of the time`
      : "";
  const by = collectors.length > 0 ? ` (${collectors.join(", ")})` : "";
  const name = processOf(recording, of.process);
  const others = counts.filter(([type]) => !["gc", "pause", "compile"].includes(type));
  return (
    <>
      {name && <h2 class="process">{name}</h2>}
      <div class="side-by-side">
        <Groups
          title="Collections"
          summary={`${countOf(collections.count, "collection")}${by}${stopping(collections)}.`}
          spans={collections}
          all={COLLECTIONS}
        />
        <Groups
          title="Pauses"
          summary={`${countOf(pauses.count, "pause")}${stopping(pauses)}. Those of collections count too.`}
          spans={pauses}
          all={PAUSES}
        />
        <Groups
          title="Compilations"
          summary={`${countOf(compilations.count, "compilation")}.`}
          spans={compilations}
          all={COMPILATIONS}
        />
        <section class="counts">
          <h2>Classes, threads and code</h2>
          {others.length === 0 && <p class="muted">Nothing was recorded.</p>}
          <Facts facts={others.map(([type, count]) => [kindLabel({ type }), formatCount(count)])} />
        </section>
      </div>
    </>
  );
}

function Exhaustions({ runtime }: { runtime: Runtime }) {
  const events = eventsOf(runtime).filter(({ kind }) => kind.type === "resource_exhausted");
  if (events.length === 0) return null;
  return (
    <section class="alarm">
      <h2>The runtime ran out of a resource</h2>
      {events.slice(0, MOST_EXHAUSTIONS).map((event) => (
        <p key={event}>
          At {formatMoment(event.timeNs, 1e6)}: <bdi>{describeEvent(event)}</bdi>
        </p>
      ))}
    </section>
  );
}

export function RuntimeView({
  payload,
  runtime: whole,
  isShown,
  selection,
}: Props & { isShown: boolean; selection: Selection }) {
  const runtime = useSelected(whole, selection, isShown, () =>
    selectRuntime(payload, whole, selection),
  );
  const search = () => document.getElementById("event-search")?.focus();
  useShortcuts(new Map(isShown ? [["/", search]] : []));
  // The list is long, so it is made when it is first shown.
  const wasShown = useRef(false);
  wasShown.current ||= isShown;
  if (!wasShown.current) return null;
  return (
    <Document name="runtime" isShown={isShown}>
      {selection.label !== null && (
        <ScopeNote selection={selection}>
          The runtime's events have no labels, so they stay whichever is chosen.
        </ScopeNote>
      )}
      {selection.threads && (
        <ScopeNote selection={selection}>
          Collections and pauses concern every thread, so they stay whichever are chosen.
        </ScopeNote>
      )}
      {whole.kinds.some(({ count, listed }) => listed < count) && (
        <ScopeNote selection={selection}>
          These sums fall short: they are of the events that the page lists, which are not all.
        </ScopeNote>
      )}
      <Exhaustions runtime={runtime} />
      {runtime.processes.map((of) => (
        <ProcessParts key={of.process} payload={payload} of={of} range={selection.range} />
      ))}
      <EventList payload={payload} runtime={runtime} />
    </Document>
  );
}
