import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";

const INITIAL_PERCENT = 32;
const TALL_PERCENT = 55;
const MOST_PERCENT = 85;
const KEY_STEPS = new Map([
  ["ArrowUp", 5],
  ["ArrowDown", -5],
]);

/** Two panes, one above the other, with a divider that can be dragged. */
export function Split(props: {
  lower: ComponentChildren;
  isTall: boolean;
  children: ComponentChildren;
}) {
  const [dragged, setPercent] = useState<number | null>(null);
  const usual = props.isTall ? TALL_PERCENT : INITIAL_PERCENT;
  const percent = dragged ?? usual;
  const root = useRef<HTMLDivElement>(null);
  const resize = (next: number) => setPercent(Math.max(0, Math.min(MOST_PERCENT, next)));

  function drag(event: PointerEvent): void {
    if (!root.current || !(event.target as Element).hasPointerCapture(event.pointerId)) return;
    const { bottom, height } = root.current.getBoundingClientRect();
    resize((100 * (bottom - event.y)) / height);
  }

  return (
    <div class="split" ref={root}>
      <div class="upper">{props.children}</div>
      <hr
        tabIndex={0}
        aria-label="Height of the method table"
        aria-valuenow={Math.round(percent)}
        title="Drag to resize the table; double-click to fold it"
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
        onDblClick={() => setPercent(percent > 0 ? 0 : null)}
        onKeyDown={({ key }) => KEY_STEPS.has(key) && resize(percent + (KEY_STEPS.get(key) ?? 0))}
      />
      <div class="lower" style={{ height: `${percent}%` }}>
        {props.lower}
      </div>
    </div>
  );
}
