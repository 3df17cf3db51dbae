import { useRef } from "preact/hooks";
import { EVERYTHING, isPartial, type Selection } from "../profile/narrow";

/** A table's data for the selection. It is worked out only while the table is shown. */
export function useSelected<Data>(
  whole: Data,
  selection: Selection,
  isShown: boolean,
  narrow: () => Data,
): Data {
  const { range, threads, label } = selection;
  const last = useRef<Selection & { data: Data }>({ ...EVERYTHING, data: whole });
  const before = last.current;
  if (isShown && (before.range !== range || before.threads !== threads || before.label !== label)) {
    last.current = { ...selection, data: isPartial(selection) ? narrow() : whole };
  }
  return last.current.data;
}
