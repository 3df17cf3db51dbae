import { useMemo } from "preact/hooks";
import { EVERYTHING, isPartial, type Selection } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import type { Navigator } from "../state/navigator";
import { formatTime } from "../text/format";
import { formatRange } from "../timeline/range";
import { useShortcuts, useViewport } from "../ui/hooks";
import { type Activity, activityOf, eventBehind, spread } from "./activity";
import { HeatMap, Strip } from "./charts";
import { finestStep } from "./grid";
import { LabelFilter } from "./label-filter";
import { ThreadFilter } from "./thread-filter";

const ALL_TIME = { start: 0, end: Number.MAX_SAFE_INTEGER };

/** The header's figures are of the whole recording, so this gives the selection's part. */
function Caption({ activity, range, threads, label }: Selection & { activity: Activity }) {
  const text = useMemo(() => {
    if (!isPartial({ range, threads, label })) return activity.name;
    const [part] = spread(activity, { threads, label }, range ?? ALL_TIME, 1);
    const [whole] = spread(activity, EVERYTHING, ALL_TIME, 1);
    return `${activity.name}: ${activity.format(part)} selected, of ${activity.format(whole)}`;
  }, [activity, range, threads, label]);
  return <p class="caption">{text}</p>;
}

/** The time, the threads and the label that every view below it shows. */
export function SelectionBar({ payload, navigator }: { payload: Payload; navigator: Navigator }) {
  const { address, change } = navigator;
  const { range, showsHeatMap } = address;
  const { timeline } = payload;
  const data = eventBehind(payload, address.view);
  const activity = useMemo(() => activityOf(payload, data), [payload, data]);
  const finestNs = finestStep(payload, activity, data?.event === "cpu" || data?.event === "wall");
  const { ref, width } = useViewport();
  const toggleHeatMap = () => timeline && change({ showsHeatMap: !showsHeatMap });
  useShortcuts(
    new Map<string, () => void>([
      ["t", () => document.getElementById("threads")?.click()],
      ["b", () => document.getElementById("labels")?.click()],
      ["r", () => document.querySelector<HTMLElement>(".brush")?.focus()],
      ["h", toggleHeatMap],
      ["x", () => change(EVERYTHING)],
    ]),
  );

  const Chart = showsHeatMap ? HeatMap : Strip;
  return (
    <section class={timeline ? "selection-bar" : "selection-bar untimed"} aria-label="Selection">
      <div class="choices">
        <ThreadFilter {...{ payload, navigator }} samples={activity.byThread} />
        {timeline && (
          <button
            type="button"
            title="The time within each second (h)"
            aria-pressed={showsHeatMap}
            onClick={toggleHeatMap}
          >
            Heat map
          </button>
        )}
        <LabelFilter {...{ payload, activity, navigator }} />
        <p class="chosen-time" aria-live="polite">
          {timeline ? (
            <span
              class="name"
              title={
                activity.sliceNs > 0
                  ? `The page has these samples only as sums of ${formatTime(activity.sliceNs)}`
                  : activity.name
              }
            >
              {range ? (
                <b>{formatRange(range)}</b>
              ) : (
                <span class="muted">Drag to select a time</span>
              )}
              {range &&
                activity.sliceNs > 0 &&
                `, estimated from steps of ${formatTime(activity.sliceNs)}`}
            </span>
          ) : (
            <span class="muted">This file has no times</span>
          )}
          {isPartial(address) && (
            <button
              type="button"
              class="link"
              title="All of the time, and all threads (x)"
              onClick={() => change(EVERYTHING)}
            >
              Select all
            </button>
          )}
        </p>
      </div>
      <div class="picture" ref={ref}>
        {timeline && (
          <Caption {...{ activity, range }} threads={address.threads} label={address.label} />
        )}
        {timeline && width > 0 && <Chart {...{ navigator, timeline, activity, finestNs, width }} />}
      </div>
    </section>
  );
}
