import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { formatBytes, formatTime } from "../text/format";
import { Floating } from "../ui/floating";
import { useViewport } from "../ui/hooks";
import { type Axis, byteAxis, nearest, stackUp, timeAxis } from "../ui/scale";
import type { Action } from "../ui/site";

export interface Series {
  label: ComponentChildren;
  /** The class that gives it its colour. */
  colour: string;
  /** One for each time. */
  bytes: number[];
  onClick?: Action;
}

interface Props {
  title: string;
  timesNs: number[];
  /** Stacked, the first at the bottom. */
  layers: Series[];
  /** Its 0 stands for not known. */
  line: Series | null;
  /** What the layers add up to: "live" unless it is given. */
  measure?: string;
  /** Bytes, drawn across the plot. */
  limit?: number | null;
}

const HEIGHT = 250;
const [TOP, RIGHT, BOTTOM, LEFT] = [10, 18, 24, 58];
const BYTE_STEPS = 5;
const TIME_LABEL_ROOM = 80;
const KEY_STEPS = new Map([
  ["ArrowLeft", -1],
  ["ArrowRight", 1],
  ["Home", Number.NEGATIVE_INFINITY],
  ["End", Number.POSITIVE_INFINITY],
]);

/** Where times and sizes lie in the picture. */
class Frame {
  readonly time: Axis;
  readonly size: Axis;

  constructor(
    private readonly width: number,
    private readonly timesNs: number[],
    mostBytes: number,
  ) {
    this.time = timeAxis(
      timesNs[0],
      timesNs[timesNs.length - 1],
      (width - LEFT - RIGHT) / TIME_LABEL_ROOM,
    );
    this.size = byteAxis(mostBytes, BYTE_STEPS);
  }

  x(ns: number): number {
    return (
      LEFT +
      ((this.width - LEFT - RIGHT) * (ns - this.time.start)) / (this.time.end - this.time.start)
    );
  }

  y(bytes: number): number {
    return HEIGHT - BOTTOM - ((HEIGHT - TOP - BOTTOM) * bytes) / this.size.end;
  }

  points(bytes: number[]): string[] {
    return this.timesNs.map(
      (ns, at) => `${this.x(ns).toFixed(1)},${this.y(bytes[at] ?? 0).toFixed(1)}`,
    );
  }
}

function Axes({ frame }: { frame: Frame }) {
  return (
    <g class="axes">
      {frame.size.ticks.map(({ at, label }) => (
        <g key={at} transform={`translate(0 ${Math.round(frame.y(at)) + 0.5})`}>
          <line x1={LEFT} x2={frame.x(frame.time.end)} />
          <text x={LEFT - 8} y={4} text-anchor="end">
            {label}
          </text>
        </g>
      ))}
      {frame.time.ticks.map(({ at, label }) => (
        <g key={at} transform={`translate(${Math.round(frame.x(at)) + 0.5} ${HEIGHT - BOTTOM})`}>
          <line y2={5} />
          <text y={18} text-anchor="middle">
            {label}
          </text>
        </g>
      ))}
    </g>
  );
}

function Reading({ timesNs, layers, line, measure, at }: Omit<Props, "title"> & { at: number }) {
  const row = ({ label, colour, bytes }: Series) => (
    <li key={colour} class={colour}>
      <i class="swatch" />
      {label}
      <b>{formatBytes(bytes[at])}</b>
    </li>
  );
  const sum = layers.reduce((total, { bytes }) => total + bytes[at], 0);
  return (
    <>
      <b>
        {formatBytes(sum)} {measure} at {formatTime(timesNs[at])}
      </b>
      <ul class="reading">
        {line && line.bytes[at] > 0 && row(line)}
        {layers
          .filter(({ bytes }) => bytes[at] > 0)
          .reverse()
          .map(row)}
      </ul>
    </>
  );
}

export function Plot({ title, timesNs, layers, line, measure = "live", limit }: Props) {
  const { ref, width } = useViewport();
  // The time that is read out, and how far down the plot the tooltip is.
  const [cursor, setCursor] = useState<{ at: number; y: number } | null>(null);
  const tops = stackUp(layers.map(({ bytes }) => bytes));
  const frame = new Frame(
    width,
    timesNs,
    Math.max(limit ?? 0, ...(tops.at(-1) ?? []), ...(line?.bytes ?? [])),
  );
  const { left, top } = ref.current?.getBoundingClientRect() ?? { left: 0, top: 0 };
  const cursorX = cursor ? frame.x(timesNs[cursor.at]) : 0;

  function onPointer({ x, y }: PointerEvent): void {
    const box = ref.current?.getBoundingClientRect() ?? { left, top };
    setCursor({
      at: nearest(
        timesNs.map((ns) => frame.x(ns)),
        x - box.left,
      ),
      y: y - box.top,
    });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = KEY_STEPS.get(event.key);
    if (event.key === "Escape") setCursor(null);
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    const from = cursor?.at ?? (step > 0 ? -1 : timesNs.length);
    setCursor({ at: Math.max(0, Math.min(timesNs.length - 1, from + step)), y: TOP });
  }

  return (
    <div
      class="plot"
      ref={ref}
      role="application"
      aria-label={`${title}. The left and right arrow keys read it out.`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the plot has keys of its own.
      tabIndex={0}
      onPointerMove={onPointer}
      onPointerDown={onPointer}
      onMouseLeave={() => setCursor(null)}
      onBlur={() => setCursor(null)}
      onKeyDown={onKeyDown}
    >
      <svg height={HEIGHT} aria-hidden="true">
        <Axes frame={frame} />
        {layers.map(({ colour, onClick }, index) => (
          // biome-ignore lint/a11y/noStaticElementInteractions: the legend has a button for each.
          <polygon
            key={colour}
            class={onClick ? `${colour} pointing` : colour}
            points={[
              ...frame.points(tops[index]),
              ...frame.points(tops[index - 1] ?? []).reverse(),
            ].join(" ")}
            onClick={onClick}
          />
        ))}
        {line && (
          <polyline
            class={line.colour}
            points={frame
              .points(line.bytes)
              .filter((_, at) => line.bytes[at] > 0)
              .join(" ")}
          />
        )}
        {limit && (
          <line
            class="limit"
            x1={LEFT}
            x2={width - RIGHT}
            y1={frame.y(limit)}
            y2={frame.y(limit)}
          />
        )}
        {cursor && <line class="cursor" x1={cursorX} x2={cursorX} y1={TOP} y2={HEIGHT - BOTTOM} />}
      </svg>
      <div aria-live="polite">
        {cursor && (
          <Floating at={{ x: left + cursorX, y: top + cursor.y }}>
            <Reading {...{ timesNs, layers, line, measure }} at={cursor.at} />
          </Floating>
        )}
      </div>
    </div>
  );
}
