import { useLayoutEffect, useState } from "preact/hooks";
import type { Payload } from "../profile/payload";
import {
  type Address,
  fitRange,
  type GraphState,
  PLAIN_GRAPH,
  readAddress,
  spellAddress,
} from "./address";
import type { Tab } from "./tabs";

/** Browsers refuse changes of the address that come too fast, so the last one is made again. */
const RETRY_MS = 1000;

/** The gesture of a change that only completes the one before it. */
export const SEQUEL = "sequel";

/** Holds the state, and keeps the address and the browser's history in step with it. */
export class Navigator {
  address: Address;
  /** Whether the state came from the address bar or the history, and not from the page. */
  isRestored = true;
  private gesture: string | undefined;
  private retry: number | undefined;
  /** The states of the graphs that are not open. */
  private readonly left = new Map<Tab, Address>();
  onChange = () => {};

  constructor(private readonly payload: Payload) {
    this.address = readAddress(payload, location.hash);
  }

  /** Changes in a row that name the same `gesture`, such as typing, are one step for Back. */
  change = (patch: Partial<Address>, gesture?: string): void => {
    const next = this.resolve(patch);
    if (spellAddress(next) === spellAddress(this.address)) return;
    const continues = gesture === SEQUEL || (gesture !== undefined && gesture === this.gesture);
    if (gesture !== SEQUEL) this.gesture = gesture;
    this.isRestored = false;
    this.arrive(next);
    this.write(continues ? "replaceState" : "pushState");
    this.retry = setTimeout(() => this.write("replaceState"), RETRY_MS);
  };

  /** For a link that makes the change. */
  hrefOf(patch: Partial<Address>): string {
    return spellAddress(this.resolve(patch));
  }

  restore = (): void => {
    const read = readAddress(this.payload, location.hash);
    // What has not changed keeps its identity, so that nothing is worked out again for it.
    for (const key of ["range", "threads", "states", "zoom"] as const) {
      const kept = { [key]: this.address[key] };
      if (spellAddress({ ...read, ...kept }) === spellAddress(read)) Object.assign(read, kept);
    }
    this.gesture = undefined;
    this.isRestored = true;
    this.arrive(read);
  };

  private resolve(patch: Partial<Address>): Address {
    const { view = this.address.view } = patch;
    const source = view === this.address.view ? this.address : (this.left.get(view) ?? PLAIN_GRAPH);
    const keys = Object.keys(PLAIN_GRAPH) as (keyof GraphState)[];
    const graph = Object.fromEntries(keys.map((key) => [key, source[key]]));
    const next = { ...this.address, ...graph, ...patch };
    return patch.range ? { ...next, range: fitRange(this.payload, patch.range) } : next;
  }

  private arrive(address: Address): void {
    clearTimeout(this.retry);
    this.left.set(this.address.view, this.address);
    this.address = address;
    this.onChange();
  }

  private write(method: "pushState" | "replaceState"): void {
    const hash = spellAddress(this.address);
    try {
      if (hash !== location.hash) history[method](null, "", hash);
    } catch {
      // In a sandboxed frame there is no history, and the page works without it.
    }
  }
}

export function useNavigator(payload: Payload): Navigator {
  const [navigator] = useState(() => new Navigator(payload));
  const [, setChanges] = useState(0);
  navigator.onChange = () => setChanges((changes) => changes + 1);
  useLayoutEffect(() => {
    addEventListener("popstate", navigator.restore);
    return () => removeEventListener("popstate", navigator.restore);
  }, []);
  return navigator;
}
