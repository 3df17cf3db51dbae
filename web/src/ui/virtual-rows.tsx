import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useViewport } from "./hooks";

/** As --list-row in styles/base.css. */
const ROW_HEIGHT = 24;
const SPARE_ROWS = 8;

const KEY_STEPS = new Map([
  ["ArrowDown", 1],
  ["ArrowUp", -1],
  ["PageDown", 10],
  ["PageUp", -10],
  ["End", Number.POSITIVE_INFINITY],
  ["Home", Number.NEGATIVE_INFINITY],
]);

/** The row that a key leads to from `current`, if it is a key that moves. */
export function rowAfterKey(key: string, current: number, count: number): number | undefined {
  const step = KEY_STEPS.get(key);
  return step === undefined || count === 0
    ? undefined
    : Math.max(0, Math.min(count - 1, current + step));
}

interface Props<Item> {
  items: Item[];
  /** The index of a row to keep in view, or -1. */
  current?: number;
  /** Otherwise other items are shown from the first. */
  keepsPlace?: boolean;
  /** Whether the current row goes to the middle, and not just into view. */
  centres?: boolean;
  children: (item: Item, index: number, firstInView: number) => ComponentChildren;
}

/** A scrolling list that holds elements only for the rows in view. */
export function VirtualRows<Item>({
  items,
  current = -1,
  keepsPlace,
  centres,
  children,
}: Props<Item>) {
  const { ref, height, scrollTop } = useViewport();

  useLayoutEffect(() => {
    if (!keepsPlace) ref.current?.scrollTo(0, 0);
  }, [items]);
  useLayoutEffect(() => {
    const list = ref.current;
    if (!list || current < 0) return;
    const top = current * ROW_HEIGHT;
    const least = top + ROW_HEIGHT - list.clientHeight;
    list.scrollTop = centres ? (top + least) / 2 : Math.min(top, Math.max(list.scrollTop, least));
  }, [current]);

  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const end = Math.ceil((scrollTop + height) / ROW_HEIGHT) + SPARE_ROWS;
  return (
    <div class="rows" ref={ref} tabIndex={-1}>
      <div
        style={{ height: `${items.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}
      >
        {items
          .slice(first, end)
          .map((item, offset) =>
            children(item, first + offset, Math.floor(scrollTop / ROW_HEIGHT)),
          )}
      </div>
    </div>
  );
}
