import type { EventName, Payload } from "../profile/payload";
import type { Show } from "../state/links";
import type { Navigator } from "../state/navigator";
import { countOf, formatCount, formatTime } from "../text/format";
import { Facts } from "../ui/details";
import { usePalette, useShortcuts } from "../ui/hooks";
import { Popover } from "../ui/popover";
import { coloursOf } from "./colours";
import { Lanes } from "./lanes";
import type { Timeline } from "./payload";
import { formatRange } from "./range";
import { TrackName } from "./reading";
import { type TimelineState, useTimeline } from "./state";
import { TRACK_WORDING } from "./wording";

interface Props {
  payload: Payload;
  state: TimelineState;
}

/** Enter opens the first that the page has. */
const GRAPHS: [EventName, string][] = [
  ["wall", "Wall"],
  ["cpu", "CPU"],
  ["alloc", "Allocations"],
  ["locks", "Waiters"],
  ["lock-holders", "Holders"],
  ["exceptions", "Throws"],
];

function Help() {
  return (
    <Popover id="help" title="Help and keys" label="?">
      <h2>Reading the timeline</h2>
      <p>
        A thread's lane is filled by the share of its time in each state, busiest threads first. A
        shade across the lanes is a pause of the runtime. Each plot starts at zero.
      </p>
      <h2>Keys</h2>
      <Facts
        facts={[
          ["Drag", "Zoom to that time, and select it for every view"],
          ["+ −", "Zoom in and out, as Ctrl and the wheel do"],
          ["← →", "Move through the time, faster with Shift. Shift and the wheel scroll it."],
          ["↑ ↓", "Pick a row, as a click does. A thread is then selected."],
          ["Enter", "Open a flame graph of the time in view and the picked thread"],
          ["Esc", "Clear the picked row, then the zoom"],
          ["/", "Search threads"],
        ]}
      />
    </Popover>
  );
}

function LaneControls({ state: { timeline, choice, choose } }: { state: TimelineState }) {
  const idle = timeline.lanes.filter((lane) => lane.idle).length;
  function onKeyDown({ key }: KeyboardEvent): void {
    if (key === "Escape") choose({ ...choice, text: "" });
    if (key === "Escape" || key === "Enter") document.getElementById("lanes")?.focus();
  }
  return (
    <>
      <input
        id="search"
        type="text"
        aria-label="Search threads"
        placeholder="Search threads  ( / )"
        autocomplete="off"
        spellcheck={false}
        value={choice.text}
        onInput={(event) => choose({ ...choice, text: event.currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      {idle > 0 && (
        <label title="Threads that waited for work 99% of the time or more">
          <input
            type="checkbox"
            checked={choice.showsIdle}
            onChange={() => choose({ ...choice, showsIdle: !choice.showsIdle })}
          />
          Idle threads ({formatCount(idle)})
        </label>
      )}
    </>
  );
}

function Legend({ payload: { runtime }, state: { timeline, label } }: Props) {
  const { collection, pause } = coloursOf(usePalette());
  const stops = runtime?.kinds.filter(({ type }) => type === "gc" || type === "pause") ?? [];
  const unlisted = stops.reduce((sum, { count, listed }) => sum + count - listed, 0);
  const limits = [
    timeline.lanes.length > 0 && `Threads in steps of ${formatTime(timeline.binNs)}`,
    timeline.lanesLeftOut > 0 && `without the ${formatCount(timeline.lanesLeftOut)} least busy`,
    unlisted > 0 && `without the ${formatCount(unlisted)} shortest collections and pauses`,
    label !== null && "lanes show all labels",
  ];
  return (
    <ul class="legend" aria-label="Legend">
      {timeline.tracks.map((track) => (
        <li key={track} title={TRACK_WORDING[track][1]}>
          <TrackName track={track} />
        </li>
      ))}
      {stops.map(({ type }) => (
        <li key={type}>
          <i class="swatch" style={{ background: type === "gc" ? collection : pause }} />
          {type === "gc" ? "Collection" : "Pause"}
        </li>
      ))}
      <li class="muted limits">{limits.filter(Boolean).join(", ")}</li>
    </ul>
  );
}

function Shown({ payload, state, show }: Props & { show: Show }) {
  const { range, isZoomed, picked, threads } = state;
  const thread = picked?.type === "thread" ? picked : null;
  const graphs = GRAPHS.filter(([name]) =>
    payload.events.some(({ event, samples }) => event === name && samples > 0),
  );
  const open = (event: EventName) => show(event, {});
  useShortcuts(
    new Map<string, () => void>([
      ["+", () => state.zoom(0.5)],
      ["=", () => state.zoom(0.5)],
      ["-", () => state.zoom(2)],
      ["/", () => document.getElementById("search")?.focus()],
      ["?", () => document.getElementById("help")?.click()],
      ["ArrowDown", () => document.getElementById("lanes")?.focus()],
      ["Escape", () => (picked ? state.pick(null) : state.reset())],
    ]),
  );
  return (
    <main class="timeline">
      <div class="toolbar">
        <div class="joined">
          <button type="button" aria-label="Zoom in" title="+" onClick={() => state.zoom(0.5)}>
            +
          </button>
          <button type="button" aria-label="Zoom out" title="−" onClick={() => state.zoom(2)}>
            −
          </button>
          <button type="button" title="Esc" disabled={!isZoomed} onClick={state.reset}>
            Reset zoom
          </button>
        </div>
        <LaneControls state={state} />
        <span class="selection name" aria-live="polite">
          <bdi>{thread?.label ?? (threads ? countOf(threads.size, "thread") : "All threads")}</bdi>,{" "}
          {formatRange(range)}
          {graphs.length > 0 && <span class="muted"> as a graph:</span>}
        </span>
        <nav class="joined" aria-label="Flame graphs">
          {graphs.map(([event, label]) => (
            <button key={event} type="button" onClick={() => open(event)}>
              {label}
            </button>
          ))}
        </nav>
        <Help />
      </div>
      <Legend payload={payload} state={state} />
      <Lanes state={state} open={() => graphs.length > 0 && open(graphs[0][0])} />
    </main>
  );
}

/** While it is not shown, it keeps its search and its cursor. */
export function TimelineView(props: {
  payload: Payload;
  timeline: Timeline;
  navigator: Navigator;
  show: Show;
  isShown: boolean;
}) {
  const state = useTimeline(props.payload, props.timeline, props.navigator);
  return props.isShown ? <Shown payload={props.payload} state={state} show={props.show} /> : null;
}
