import { useRef } from "preact/hooks";
import { isPartial, type Selection } from "../profile/narrow";

/** A table's data for the selection. It is worked out only while the table is shown. */
export function useSelected<Data>(
  whole: Data,
  selection: Selection,
  isShown: boolean,
  narrow: () => Data,
): Data {
  const { range, threads } = selection;
  const last = useRef<Selection & { data: Data }>({ range: null, threads: null, data: whole });
  if (isShown && (last.current.range !== range || last.current.threads !== threads)) {
    last.current = { range, threads, data: isPartial(selection) ? narrow() : whole };
  }
  return last.current.data;
}
