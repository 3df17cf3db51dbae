// The changes of the state that lead from one view into another. They keep the selection.
import { EVERYTHING } from "../profile/narrow";
import { type EventName, type Finding, Kind, type Payload } from "../profile/payload";
import { type Address, PLAIN_GRAPH } from "./address";
import { graphOf, listTabs, type Tab } from "./tabs";

/** What another view wants a graph to show. */
export interface Request {
  /** The names of a type and of its callers, to zoom to in the inverted graph. */
  callers?: string[];
  /** Of the event's table. */
  row?: number;
}

export type Show = (event: EventName, request: Request) => void;

export function linkToGraph(
  payload: Payload,
  event: EventName,
  request: Request,
): Partial<Address> {
  const link = { ...PLAIN_GRAPH, view: graphOf(event), row: request.row ?? null };
  const methods = payload.events.find((data) => data.event === event)?.methods;
  if (!request.callers || !methods) return link;
  const zoom = request.callers.map((wanted, depth) =>
    methods.name.findIndex(
      (name, method) => name === wanted && (methods.kind[method] === Kind.type) === (depth === 0),
    ),
  );
  const known = zoom.includes(-1) ? zoom.slice(0, zoom.indexOf(-1)) : zoom;
  return { ...link, inverted: true, ownCode: false, zoom: known };
}

/** In the order of preference. The tables of locks and leaks tell more than their graphs do. */
function viewsOf({ event, method, range }: Finding): Tab[] {
  if (event === "runtime") return range ? ["timeline", "runtime"] : ["runtime"];
  if (event === "crash") return ["crash"];
  if (event === "live") return ["memory", "live"];
  if (event === "locks") return ["locks"];
  return method ? [graphOf(event)] : [event];
}

/** A finding is about the whole recording, so its link replaces the selection. */
export function linkToFinding(payload: Payload, finding: Finding): Partial<Address> | null {
  const view = viewsOf(finding).find((tab) => listTabs(payload).includes(tab));
  if (!view) return null;
  const isGraph =
    finding.event !== "runtime" && finding.event !== "crash" && view === graphOf(finding.event);
  const ofProcess = [...payload.threads.keys()].filter(
    (thread) => payload.threads[thread].process === finding.process,
  );
  const namesProcess = isGraph && finding.method && ofProcess.length < payload.threads.length;
  return {
    ...PLAIN_GRAPH,
    ...EVERYTHING,
    view,
    range: finding.range,
    threads: namesProcess ? new Set(ofProcess) : null,
    method: (isGraph && finding.method) || null,
    ownCode: false,
  };
}
