import type { EventName } from "../profile/payload";
import { WORDING } from "../text/events";
import { Facts } from "./details";
import { Popover } from "./popover";

export function Help({ event }: { event: EventName }) {
  const { measure, ends } = WORDING[event];
  return (
    <Popover id="help" title="Help and keys" label="?">
      <h2>Reading the graph</h2>
      <p>
        A frame is as wide as its share of {measure}. Below it are the methods that it called,
        widest first; {ends}. A plain grey block stands for frames too narrow to draw.
      </p>
      <h2>Keys</h2>
      <Facts
        facts={[
          ["← ↑ → ↓", "Select a frame, or a row of the table"],
          ["Enter", "Zoom to the selected frame"],
          ["Backspace", "Go back one zoom"],
          ["Esc", "Clear in turn the picked method, the zoom, the search and the selection"],
          ["/", "Search"],
          ["n, N", "Next and previous match"],
          ["i", "Invert"],
          ["v", "Switch between the flame graph and the call tree"],
          ["a, l", "Show the method's callers and callees, or its lines"],
          ["m", "Show my code only"],
          ["t", "Choose threads"],
          ["b", "Choose a label"],
          ["r", "Choose a time: the arrows move, and with Shift they select"],
          ["h", "Show or hide the heat map"],
          ["x", "Select all of the time, all threads and all labels"],
          ["f", "Show or hide the findings"],
          ["s", "Show or hide the start-up frames"],
          ["c", "Copy the name of the selected frame"],
        ]}
      />
    </Popover>
  );
}
