import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  name: string;
  isShown: boolean;
  children: ComponentChildren;
}

/** A view that scrolls. While it is not shown, it keeps its place and the order of its tables. */
export function Document({ name, isShown, children }: Props) {
  const ref = useRef<HTMLElement>(null);
  // So that the keys scroll it.
  useLayoutEffect(() => {
    if (isShown) ref.current?.focus({ preventScroll: true });
  }, [isShown]);
  return (
    <main class={`document ${name}`} ref={ref} hidden={!isShown} tabIndex={-1}>
      {children}
    </main>
  );
}
