// The two pictures of the recording's time, in both of which a range can be selected.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { DARK } from "../graph/palette";
import type { Navigator } from "../state/navigator";
import { formatTime } from "../text/format";
import type { Timeline } from "../timeline/payload";
import { lengthOf, type Range, ticksOf } from "../timeline/range";
import { usePalette } from "../ui/hooks";
import { type Activity, ceilingOf, spread, usualPeak } from "./activity";
import { Brush } from "./brush";
import { type Grid, gridOf, rangeOf, type Steps, stepsOf } from "./grid";

interface Props {
  navigator: Navigator;
  timeline: Timeline;
  activity: Activity;
  finestNs: number;
  /** In pixels. */
  width: number;
}

const NARROWEST_BAR = 2;
const NARROWEST_COLUMN = 2;
const TICK_SPACING = 90;
/** Presses of an arrow key that cross the strip. */
const KEY_STEPS = 50;

function useAmounts({ activity, navigator }: Props, steps: Steps) {
  const { threads, label } = navigator.address;
  return useMemo(
    () => spread(activity, { threads, label }, steps, steps.count),
    [activity, threads, label, steps.stepNs, steps.count],
  );
}

const percent = (share: number) => `${100 * share}%`;

function Ticks({ steps, width }: { steps: Steps; width: number }) {
  return (
    <div class="ticks">
      {ticksOf(steps, width / TICK_SPACING).map(({ at, label }) => (
        <span key={at} style={{ left: percent((at - steps.start) / lengthOf(steps)) }}>
          {label}
        </span>
      ))}
    </div>
  );
}

/** The outline of a range in the grid: parts of two columns, and those between them. */
function outlineOf({ start, stepNs, rows }: Grid, range: Range): string {
  const [from, to] = [(range.start - start) / stepNs, (range.end - start) / stepNs];
  const [first, last] = [Math.floor(from / rows), Math.ceil(to / rows) - 1];
  const [top, bottom] = [from - first * rows, to - last * rows];
  if (first === last) return `M${first} ${top}h1V${bottom}h-1z`;
  return `M${first} ${top}h1V0H${last + 1}V${bottom}h-1V${rows}H${first}z`;
}

/** Veils all but the range, in the coordinates of the grid. */
function Marks({
  grid,
  range,
  cursor,
}: {
  grid: Grid;
  range: Range | null;
  cursor: number | null;
}) {
  const { columns, rows } = grid;
  return (
    <svg viewBox={`0 0 ${columns} ${rows}`} preserveAspectRatio="none" aria-hidden="true">
      {range && <path class="veil" d={`M0 0H${columns}V${rows}H0z${outlineOf(grid, range)}`} />}
      {range && <path class="chosen" d={outlineOf(grid, range)} />}
      {cursor !== null && <path class="pointed" d={outlineOf(grid, rangeOf(grid, cursor))} />}
    </svg>
  );
}

export function Strip(props: Props) {
  const { navigator, timeline, activity, finestNs, width } = props;
  const steps = stepsOf(timeline, width / NARROWEST_BAR, 2 * finestNs);
  const { count } = steps;
  const amounts = useAmounts(props, steps);
  const bars = useMemo(() => {
    const most = ceilingOf(amounts) || 1;
    // What is there never looks like nothing.
    const topOf = (amount: number) =>
      (amount > 0 ? 0.95 - 0.9 * Math.min(1, amount / most) : 1).toFixed(3);
    return `M0 1${Array.from(amounts, (amount) => `V${topOf(amount)}h1`).join("")}V1z`;
  }, [amounts]);
  const stride = Math.ceil(count / KEY_STEPS);
  return (
    <>
      <Brush
        id="strip"
        label={`${activity.name} over time`}
        {...{ navigator, activity, steps, amounts }}
        stepAt={(x) => Math.floor(x * count)}
        placeOf={(step) => [(step + 1) / count, 1]}
        moves={{ ArrowLeft: -stride, ArrowRight: stride, ArrowUp: -1, ArrowDown: 1 }}
      >
        {(range, cursor) => (
          <>
            <svg viewBox={`0 0 ${count} 1`} preserveAspectRatio="none" aria-hidden="true">
              <path class="bars" d={bars} />
            </svg>
            <Marks grid={{ ...steps, rows: 1, columns: count }} {...{ range, cursor }} />
          </>
        )}
      </Brush>
      <Ticks steps={steps} width={width} />
    </>
  );
}

function heatOf(share: number, isDark: boolean): string {
  if (isDark) return `hsl(${8 + 40 * share} ${55 + 45 * share}% ${20 + 46 * share}%)`;
  return `hsl(${40 - 40 * share} ${100 - 20 * share}% ${88 - 52 * share}%)`;
}

/** One pixel for each step, which the style sheet scales. */
function Heat({ grid, amounts, peak }: { grid: Grid; amounts: Float64Array; peak: number }) {
  const { rows, columns } = grid;
  const ref = useRef<HTMLCanvasElement>(null);
  const isDark = usePalette() === DARK;
  useLayoutEffect(() => {
    const context = ref.current?.getContext("2d");
    if (!context) return;
    context.clearRect(0, 0, columns, rows);
    amounts.forEach((amount, step) => {
      if (amount === 0) return;
      context.fillStyle = heatOf(Math.min(1, amount / peak), isDark);
      context.fillRect(Math.floor(step / rows), step % rows, 1, 1);
    });
  }, [amounts, rows, columns, isDark]);
  return <canvas ref={ref} width={columns} height={rows} />;
}

/** Time runs down each column, so what recurs within a second lines up across them. */
export function HeatMap(props: Props) {
  const { navigator, timeline, activity, finestNs, width } = props;
  const grid = gridOf(timeline, width / NARROWEST_COLUMN, finestNs);
  const { rows, columns, stepNs } = grid;
  const amounts = useAmounts(props, grid);
  const peak = useMemo(() => usualPeak(amounts), [amounts]);
  return (
    <>
      <Brush
        id="heat-map"
        label={`Heat map: ${activity.name}`}
        {...{ navigator, activity, amounts }}
        steps={grid}
        stepAt={(x, y) => Math.floor(x * columns) * rows + Math.floor(y * rows)}
        placeOf={(step) => [(Math.floor(step / rows) + 1) / columns, ((step % rows) + 1) / rows]}
        moves={{ ArrowLeft: -rows, ArrowRight: rows, ArrowUp: -1, ArrowDown: 1 }}
      >
        {(range, cursor) => (
          <>
            <Heat {...{ grid, amounts, peak }} />
            <Marks {...{ grid, range, cursor }} />
          </>
        )}
      </Brush>
      <Ticks steps={grid} width={width} />
      <p class="heat-key muted">
        Each column is {formatTime(rows * stepNs)}, from the top down in cells of{" "}
        {formatTime(stepNs)}. The strongest colour is {activity.format(peak)} or more.
      </p>
    </>
  );
}
