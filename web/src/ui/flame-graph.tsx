import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Layout, ROW_HEIGHT } from "../graph/layout";
import { neighbour } from "../graph/navigation";
import { Painter, type Scene } from "../graph/painter";
import type { Call } from "../profile/call-tree";
import type { MatchFinder } from "../profile/match-finder";
import type { Focus } from "../state/focus";
import type { View } from "../state/view";
import type { Point } from "./floating";
import { useScrollToFocus } from "./graph-scroll";
import { usePalette, usePixelRatio, useViewport } from "./hooks";
import { Tooltip } from "./tooltip";

interface Props {
  view: View;
  focus: Focus;
  matches: MatchFinder | null;
}

function Canvas(scene: Omit<Scene, "palette" | "pixelRatio">) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const painter = useRef<Painter | null>(null);
  const complete = { ...scene, palette: usePalette(), pixelRatio: usePixelRatio() };
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    painter.current ??= new Painter(context, scene.layout.tree.profile.methods);
    painter.current.paint(complete);
  }, Object.values(complete));
  return <canvas ref={canvas} />;
}

/** Returns whether the key means anything in the graph. */
function handleKey(key: string, layout: Layout, focus: Focus): boolean {
  const current = focus.selected && layout.shows(focus.selected) ? focus.selected : focus.zoom;
  if (key === "Enter") focus.zoomTo(current);
  else if (key.startsWith("Arrow")) focus.select(neighbour(layout, current, key) ?? current);
  else return false;
  return true;
}

export function FlameGraph({ view, focus, matches }: Props) {
  const { ref, width, height, scrollTop } = useViewport();
  const { zoom, selected } = focus;
  const layout = useMemo(() => new Layout(view.tree, zoom, width), [view.tree, zoom, width]);
  // What the tooltip follows.
  const [guide, setGuide] = useState<Point | "keyboard" | null>(null);
  useScrollToFocus(ref, focus);
  useLayoutEffect(() => {
    // It may still be in the view that has just been hidden.
    if (document.activeElement?.matches("body, [hidden], [hidden] *"))
      ref.current?.focus({ preventScroll: true });
  }, []);

  const { left, top } = ref.current?.getBoundingClientRect() ?? { left: 0, top: 0 };
  const placeOf = ({ x, y }: Point) =>
    [x - left, Math.floor((y - top + scrollTop) / ROW_HEIGHT)] as const;
  const pointAt = (call: Call) => ({
    x: left + layout.x(call.start + call.total),
    y: top + (call.depth + 0.5) * ROW_HEIGHT - scrollTop,
  });
  const pointer = guide === "keyboard" ? null : guide;
  const hovered = pointer && layout.callAt(...placeOf(pointer));
  const subject = pointer ? (hovered ?? layout.crowdAt(...placeOf(pointer))) : guide && selected;

  function onClick(event: MouseEvent): void {
    // The second click of a double click would land on whatever the zoom moved there.
    if (event.detail > 1) return;
    const call = layout.callAt(...placeOf(event));
    focus.select(call?.parent ? call : null);
    if (call) focus.zoomTo(call);
    setGuide(null);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.metaKey || !handleKey(event.key, layout, focus)) return;
    event.preventDefault();
    setGuide("keyboard");
  }

  return (
    <div
      id="graph"
      ref={ref}
      class={hovered ? "pointing" : ""}
      role="application"
      aria-label="Flame graph. Arrow keys select a frame, and Enter zooms to it."
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the graph has keys of its own.
      tabIndex={0}
      onMouseMove={({ x, y }) => setGuide({ x, y })}
      onMouseLeave={() => setGuide(null)}
      onBlur={() => setGuide(null)}
      onClick={onClick}
      onKeyDown={onKeyDown}
    >
      <div class="extent" style={{ height: `${layout.rowCount * ROW_HEIGHT}px` }}>
        <Canvas {...{ layout, scrollTop, height, matches, selected, hovered }} />
      </div>
      {subject && (
        <Tooltip view={view} subject={subject} at={pointer ?? pointAt(selected ?? zoom)} />
      )}
    </div>
  );
}
