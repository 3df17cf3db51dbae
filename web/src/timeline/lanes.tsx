import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Floating, type Point } from "../ui/floating";
import { usePalette, usePixelRatio, useViewport } from "../ui/hooks";
import { coloursOf } from "./colours";
import { Painter, type Scene } from "./painter";
import { lengthOf, ticksOf } from "./range";
import { Reading } from "./reading";
import { type Row, rowsBetween } from "./rows";
import { KEY_STEPS, type TimelineState } from "./state";

const LABELS_WIDTH = 230;
const TICK_SPACING = 90;
/** A shorter move, in pixels, is a click. */
const LEAST_DRAG = 4;
/** How many pixels on each side of the pointer a tooltip tells of. */
const REACH = 2;

function Canvas(scene: Omit<Scene, "colours" | "pixelRatio">) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const complete = { ...scene, colours: coloursOf(usePalette()), pixelRatio: usePixelRatio() };
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (context) new Painter(context, complete).paint();
  }, Object.values(complete));
  return <canvas ref={canvas} />;
}

function actionOf({ key, shiftKey }: KeyboardEvent, state: TimelineState) {
  const steps = shiftKey ? KEY_STEPS / 5 : 1;
  return new Map([
    ["ArrowLeft", () => state.moveCursor(-steps)],
    ["ArrowRight", () => state.moveCursor(steps)],
    ["ArrowUp", () => state.movePick(-1)],
    ["ArrowDown", () => state.movePick(1)],
    ["PageUp", () => state.movePick(-20)],
    ["PageDown", () => state.movePick(20)],
    ["Home", () => state.pick(state.rows[0] ?? null)],
    ["End", () => state.pick(state.rows.at(-1) ?? null)],
  ]).get(key);
}

/** The axis, and the rows under it. Only those in view are painted or have an element. */
export function Lanes({ state, open }: { state: TimelineState; open: () => void }) {
  const { timeline, hasWall, rows, range, picked } = state;
  const { ref, width: outerWidth, height, scrollTop } = useViewport();
  const inset = Math.min(LABELS_WIDTH, Math.round(outerWidth / 3));
  const width = Math.max(1, outerWidth - inset);
  const ticks = useMemo(() => ticksOf(range, width / TICK_SPACING), [range, width]);
  const [guide, setGuide] = useState<Point | "keyboard" | null>(null);
  const [dragFrom, setDragFrom] = useState<number | null>(null);

  useLayoutEffect(() => ref.current?.focus({ preventScroll: true }), []);
  useLayoutEffect(() => {
    if (!ref.current || !picked) return;
    const { scrollTop, clientHeight } = ref.current;
    const least = picked.top + picked.height - clientHeight;
    ref.current.scrollTop = Math.min(picked.top, Math.max(scrollTop, least));
  }, [picked]);

  const box = ref.current?.getBoundingClientRect() ?? { left: 0, top: 0 };
  const xOf = (ns: number) => inset + ((ns - range.start) / lengthOf(range)) * width;
  const timeAt = (x: number) =>
    range.start + lengthOf(range) * Math.max(0, Math.min(1, (x - box.left - inset) / width));
  const rowAt = (y: number) =>
    rowsBetween(rows, y - box.top + scrollTop, y - box.top + scrollTop)[0];

  const pointer = guide === "keyboard" ? null : guide;
  const isOnLabel = pointer !== null && pointer.x < box.left + inset;
  const time = pointer ? timeAt(pointer.x) : state.cursor;
  const reach = lengthOf(range) * (pointer ? REACH / width : 0.5 / KEY_STEPS);
  const subject = pointer ? rowAt(pointer.y) : guide && picked;
  const near = { start: Math.max(range.start, time - reach), end: time + reach };

  function onPointerDown(event: PointerEvent): void {
    const isOnScrollBar = event.x >= box.left + outerWidth;
    if (event.button !== 0 || isOnScrollBar) return;
    ref.current?.setPointerCapture(event.pointerId);
    setDragFrom(event.x);
  }

  function onPointerUp({ x, y }: PointerEvent): void {
    if (dragFrom === null) return;
    setDragFrom(null);
    const [start, end] = [timeAt(Math.min(x, dragFrom)), timeAt(Math.max(x, dragFrom))];
    if (xOf(end) - xOf(start) >= LEAST_DRAG) state.show({ start, end });
    else {
      state.pick(rowAt(y) === picked ? null : (rowAt(y) ?? null));
      if (x >= box.left + inset) state.setCursor(start);
    }
  }

  function onWheel(event: WheelEvent): void {
    const { deltaX, deltaY, shiftKey } = event;
    if (event.ctrlKey || event.metaKey) state.zoom(2 ** (deltaY / 200), timeAt(event.x));
    else if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) state.pan((deltaX || deltaY) / width);
    else return;
    event.preventDefault();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const action = event.key === "Enter" ? open : actionOf(event, state);
    if (event.altKey || event.metaKey || !action) return;
    event.preventDefault();
    if (!picked && /Left|Right/.test(event.key)) state.movePick(1);
    action();
    setGuide("keyboard");
  }

  function markOf(row: Row): string {
    if (row === picked) return " picked";
    return row.type === "thread" && state.threads?.has(row.lane.thread) === false
      ? " unchosen"
      : "";
  }

  const last = rows.at(-1);
  const marked = [time, dragFrom === null ? time : timeAt(dragFrom)].map(xOf).sort((a, b) => a - b);
  return (
    <>
      <div class="axis">
        {ticks.map(({ at, label }) => (
          <span key={at} style={{ left: `${xOf(at)}px` }}>
            {xOf(at) < outerWidth - 40 && label}
          </span>
        ))}
      </div>
      <div
        id="lanes"
        ref={ref}
        style={{ "--inset": `${inset}px` }}
        role="application"
        aria-label="Timeline. Arrow keys pick a row and a time, and plus and minus zoom."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the timeline has keys of its own.
        tabIndex={0}
        onPointerMove={({ x, y }) => setGuide({ x, y })}
        onPointerLeave={() => setGuide(null)}
        onPointerCancel={() => setDragFrom(null)}
        onBlur={() => setGuide(null)}
        {...{ onPointerDown, onPointerUp, onWheel, onKeyDown }}
      >
        <div class="extent" style={{ height: `${last ? last.top + last.height : 0}px` }}>
          <Canvas {...{ timeline, hasWall, rows, range, ticks, width, height, scrollTop }} />
          {rowsBetween(rows, scrollTop, scrollTop + height).map((row) => (
            <div
              key={row.top}
              class={`lane ${row.type}${markOf(row)}`}
              style={{ top: `${row.top}px`, height: `${row.height}px` }}
            >
              <bdi class="name">{row.label}</bdi>
              <span class="muted">{row.detail}</span>
            </div>
          ))}
          {guide && (!isOnLabel || dragFrom !== null) && (
            <div
              class="cursor"
              style={{ left: `${marked[0]}px`, width: `${marked[1] - marked[0]}px` }}
            />
          )}
        </div>
        {subject && dragFrom === null && (subject.type === "thread" || !isOnLabel) && (
          <Floating
            at={pointer ?? { x: box.left + xOf(time), y: box.top + subject.top - scrollTop + 10 }}
          >
            <Reading timeline={timeline} row={subject} at={isOnLabel ? range : near} />
          </Floating>
        )}
      </div>
    </>
  );
}
