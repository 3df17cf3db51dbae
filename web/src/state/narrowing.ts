import { useMemo } from "preact/hooks";
import { eachSampled, narrow, narrowToLabel, narrowToRange } from "../profile/narrow";
import { keepOwnCode } from "../profile/own-code";
import type { Payload } from "../profile/payload";
import type { Profile } from "../profile/profile";
import type { ThreadChoice } from "../profile/weights";
import { STATES, Track } from "../timeline/payload";
import { stateOf } from "../wall/payload";
import type { Navigator } from "./navigator";
import { subsetOf } from "./subset";

const BUSY_STATES = STATES.filter((state) => state !== Track.idle);

/** Idle time is folded away, unless there is no other. */
function usualStates(profile: Profile, threads: ThreadChoice): number[] {
  const { tag, thread } = profile.cells;
  let isBusy = false;
  eachSampled(profile, (cell) => {
    isBusy ||= stateOf(tag[cell]) !== Track.idle && (threads?.has(thread[cell]) ?? true);
  });
  return isBusy ? BUSY_STATES : STATES;
}

/** Which of an event's samples its graph is made from: by time, by a table's row, and by state. */
export function useNarrowing(payload: Payload, whole: Profile, { address, change }: Navigator) {
  const { ownCode, range, row, threads, label } = address;
  const folded = useMemo(() => (ownCode ? keepOwnCode(whole) : whole), [whole, ownCode]);
  const inRange = useMemo(
    () => narrowToLabel(narrowToRange(folded, range), label),
    [folded, range, label],
  );
  const subset = useMemo(
    () => (row === null ? null : subsetOf(payload, whole.event, row)),
    [whole, row],
  );
  const inAnyState = useMemo(
    () => (subset ? narrow(inRange, (cell) => subset.has(inRange.cells.tag[cell])) : inRange),
    [inRange, subset],
  );
  const states = useMemo(
    () => (whole.event === "wall" ? (address.states ?? usualStates(inAnyState, threads)) : null),
    [inAnyState, address.states, threads],
  );
  const profile = useMemo(() => {
    if (!states) return inAnyState;
    return narrow(inAnyState, (cell) => states.includes(stateOf(inAnyState.cells.tag[cell])));
  }, [inAnyState, states]);

  return {
    profile,
    inAnyState,
    subset,
    clearSubset: () => change({ row: null }),
    states,
    setStates: (states: number[]) => change({ states }),
  };
}

export type Narrowing = ReturnType<typeof useNarrowing>;
