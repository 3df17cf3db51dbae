import { countOf, formatBytes, formatCount, formatTime } from "../text/format";
import { ShareBar } from "../ui/share-bar";
import { processOf, TypeName } from "../ui/site";
import { type Column, figure, Table } from "../ui/table";
import type { Collected, Memory, TypeCount, Walk } from "./payload";
import type { Scope } from "./scope";

export function Census({ walk, recording }: Pick<Scope, "recording"> & { walk: Walk }) {
  if (walk.census.length === 0) return null;
  const process = processOf(recording, walk.process);
  const columns: Column<TypeCount>[] = [
    {
      heading: "Size",
      value: ({ bytes }) => bytes,
      cell: ({ bytes }) => (
        <span class="amount">
          {formatBytes(bytes)} <ShareBar part={bytes} whole={walk.bytes} />
        </span>
      ),
    },
    { heading: "Type", value: ({ type }) => type, cell: ({ type }) => <TypeName name={type} /> },
    figure("Objects", ({ objects }) => objects, formatCount),
  ];
  return (
    <section class="census">
      <h2>The whole heap by type{process && `: ${process}`}</h2>
      <p class="muted">
        {formatBytes(walk.bytes)} in {countOf(walk.objects, "object")} that a strong path reaches.
        The walk counted them all, of any age, and no filter by thread or frame applies.
      </p>
      <Table label="Census" rows={walk.census} columns={columns} />
    </section>
  );
}

const GENERATION = figure<Collected>(
  "Generation",
  (row) => row.generation,
  String,
  "The oldest that was collected",
);
const FIGURES: Column<Collected>[] = [
  figure("Duration", (row) => row.durationNs, formatTime),
  figure(
    "Survived",
    (row) => row.survivedBytes,
    formatBytes,
    "In the generations that were collected",
  ),
  figure("Moved", (row) => row.movedBytes, formatBytes, "Of the bytes that survived"),
];

export function Collections({ memory, isAll }: { memory: Memory; isAll: boolean }) {
  const { generations, collections } = memory;
  if (generations.length === 0) return null;
  const count = generations.reduce((sum, total) => sum + total.collections, 0);
  const listed =
    collections.length < count
      ? `the last ${formatCount(collections.length)} collections`
      : "each collection";
  const counted = figure<Memory["generations"][0]>(
    "Collections",
    (row) => row.collections,
    formatCount,
  );
  const time = figure<Memory["collections"][0]>(
    "At",
    (row) => row.timeNs,
    (ns) => `${(ns / 1e9).toFixed(3)} s`,
  );
  return (
    <section id="collections">
      <h2>Collections</h2>
      <p class="muted">
        Exact bytes from <code>--gc-detail</code>, which slows collections down: the sums by
        generation, and {isAll ? listed : "those in the selected time"}.
      </p>
      <div class="side-by-side">
        <Table label="Generations" rows={generations} columns={[GENERATION, counted, ...FIGURES]} />
        <Table label="Collections" rows={collections} columns={[time, GENERATION, ...FIGURES]} />
      </div>
    </section>
  );
}
