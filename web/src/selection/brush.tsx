import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Navigator } from "../state/navigator";
import { formatRange, type Range } from "../timeline/range";
import { Floating } from "../ui/floating";
import type { Activity } from "./activity";
import { rangeOf, type Steps } from "./grid";

interface Props {
  id: string;
  label: string;
  navigator: Navigator;
  activity: Activity;
  steps: Steps;
  amounts: Float64Array;
  /** Both take and give shares of the width and the height. */
  stepAt: (x: number, y: number) => number;
  placeOf: (step: number) => [x: number, y: number];
  /** How many steps each arrow key moves. */
  moves: Record<string, number>;
  /** Draws the range that is selected or being dragged, and the step under the cursor. */
  children: (range: Range | null, cursor: number | null) => ComponentChildren;
}

/** Selects steps of time, by a drag or by the keys, and reads them out. */
export function Brush({
  id,
  label,
  navigator,
  activity,
  steps,
  amounts,
  stepAt,
  placeOf,
  moves,
  children,
}: Props) {
  const ref = useRef<HTMLDivElement>(null);
  const clamp = (step: number) => Math.max(0, Math.min(steps.count - 1, step));
  const [wanted, setCursor] = useState<number | null>(null);
  const [anchor, setAnchor] = useState<number | null>(null);
  const [isDragging, setDragging] = useState(false);
  const cursor = wanted === null ? null : clamp(wanted);
  const box = () => ref.current?.getBoundingClientRect() ?? new DOMRect();

  function stepUnder({ x, y }: PointerEvent): number {
    const { left, top, width, height } = box();
    const share = (part: number) => Math.max(0, Math.min(1 - 1e-9, part));
    return clamp(stepAt(share((x - left) / width), share((y - top) / height)));
  }

  function onPointerDown(event: PointerEvent): void {
    if (event.button !== 0) return;
    ref.current?.setPointerCapture(event.pointerId);
    if (!event.shiftKey || anchor === null) setAnchor(stepUnder(event));
    setCursor(stepUnder(event));
    setDragging(true);
  }

  function onPointerUp(event: PointerEvent): void {
    if (isDragging && anchor !== null)
      navigator.change({ range: rangeOf(steps, anchor, stepUnder(event)) });
    setDragging(false);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { range } = navigator.address;
    const from =
      cursor ?? (range ? clamp(Math.floor((range.start - steps.start) / steps.stepNs)) : 0);
    const move = { ...moves, Home: -steps.count, End: steps.count, Enter: 0 }[event.key];
    const clears = event.key === "Escape" && range !== null;
    if (event.altKey || event.metaKey || (move === undefined && !clears)) return;
    event.preventDefault();
    const to = clamp(from + (move ?? 0));
    const first = event.shiftKey ? (anchor ?? from) : to;
    setCursor(to);
    setAnchor(first);
    if (clears) navigator.change({ range: null });
    else if (event.shiftKey || move === 0)
      navigator.change({ range: rangeOf(steps, first, to) }, id);
  }

  function reading(step: number) {
    const { left, top, width, height } = box();
    const [x, y] = placeOf(step);
    const [first, last] = [isDragging ? (anchor ?? step) : step, step].sort((a, b) => a - b);
    const amount = amounts.subarray(first, last + 1).reduce((sum, each) => sum + each, 0);
    return (
      <Floating at={{ x: left + x * width, y: top + y * height }}>
        <b>{formatRange(rangeOf(steps, first, last), steps.stepNs)}</b>
        <p>
          {activity.name}: {activity.format(amount)}
        </p>
      </Floating>
    );
  }

  const dragged =
    isDragging && anchor !== null && cursor !== null ? rangeOf(steps, anchor, cursor) : null;
  return (
    <div
      id={id}
      class="brush"
      ref={ref}
      role="application"
      aria-label={`${label}. Arrow keys move through the time, and with Shift they select it.`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it has keys of its own.
      tabIndex={0}
      onPointerMove={(event) => setCursor(stepUnder(event))}
      onPointerLeave={() => setCursor(null)}
      onPointerCancel={() => setDragging(false)}
      onBlur={() => setCursor(null)}
      {...{ onPointerDown, onPointerUp, onKeyDown }}
    >
      {children(dragged ?? navigator.address.range, cursor)}
      {cursor !== null && reading(cursor)}
    </div>
  );
}
