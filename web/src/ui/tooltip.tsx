import { useMemo } from "preact/hooks";
import type { Crowd } from "../graph/layout";
import { Call } from "../profile/call-tree";
import { formsOf } from "../profile/forms";
import { Kind } from "../profile/payload";
import type { View } from "../state/view";
import { formatCost, WORDING } from "../text/events";
import { countOf, formatCount, formatShare } from "../text/format";
import { KIND_LABELS, markerMeaning } from "../text/labels";
import { StateSplit } from "../wall/states";
import { Floating, type Point } from "./floating";
import { usePalette } from "./hooks";
import { MethodName, Swatch } from "./method-name";

interface Props {
  view: View;
  call: Call;
}

const COST_HEADINGS = {
  intervals: "Time",
  nanoseconds: "Time",
  bytes: "Bytes",
  exceptions: "Thrown",
  hits: "Hits",
};

function figuresOf({ view: { tree, weights, profile }, call }: Props): [string, number][] {
  const here: [string, number][] = [["Total", call.total]];
  if (!call.parent || profile.methods.kind[call.method] === Kind.process) return here;
  if (profile.methods.kind[call.method] === Kind.type) {
    const all = weights.total[call.method];
    return all === call.total ? here : [...here, ["All of this type", all]];
  }
  const self = tree.self(call);
  // Below the top of an inverted graph, a frame is a caller and was not itself running.
  if (!tree.inverted) here.push(["Self", self]);
  else here[0][0] = self > 0 ? "Self" : "Through this caller";

  if (weights.total[call.method] !== call.total) {
    here.push(["Total, all calls", weights.total[call.method]]);
  }
  if (weights.self[call.method] !== self) here.push(["Self, all calls", weights.self[call.method]]);
  return here;
}

function Figures({ view, call }: Props) {
  const { unit } = WORDING[view.profile.event];
  const hasSamples = unit === "intervals" && view.profile.recording.intervalNs > 0;
  const heading = unit === "intervals" && !hasSamples ? "Samples" : COST_HEADINGS[unit];
  return (
    <table>
      <tr class="muted">
        <td />
        <td>Share</td>
        {hasSamples && <td>Samples</td>}
        <td>{heading}</td>
      </tr>
      {figuresOf({ view, call }).map(([name, samples]) => (
        <tr key={name}>
          <th>{name}</th>
          <td>
            <b>{formatShare(samples, view.weights.all)}</b>
          </td>
          {hasSamples && <td>{formatCount(samples)}</td>}
          <td>{formatCost(view.profile, samples)}</td>
        </tr>
      ))}
    </table>
  );
}

function Description({ view, call }: Props) {
  const palette = usePalette();
  const { methods } = view.profile;
  const kind = methods.kind[call.method];
  const file = methods.origins[methods.origin[call.method]].join(", ");
  const meaning = markerMeaning(methods.name[call.method]);
  return (
    <>
      <MethodName methods={methods} method={call.method} />
      <p class="origin">
        <Swatch palette={palette} kind={kind} />
        {KIND_LABELS[kind]}
        {file && <bdi> · {file}</bdi>}
      </p>
      {meaning && <p>{meaning}</p>}
    </>
  );
}

function CallContents({ view, call }: Props) {
  const forms = call.parent ? formsOf(view.profile, call) : [];
  return (
    <>
      {call.parent ? (
        <Description view={view} call={call} />
      ) : (
        <b>{WORDING[view.profile.event].all}</b>
      )}
      <Figures view={view} call={call} />
      {view.profile.event === "wall" && <StateSplit view={view} call={call} />}
      {forms.length > 0 && (
        <p class="forms">
          {forms
            .map(([form, samples]) => `${formatShare(samples, call.total)} ${form}`)
            .join(" · ")}
        </p>
      )}
    </>
  );
}

function CrowdContents({ view, crowd }: { view: View; crowd: Crowd }) {
  const count = view.tree.children(crowd.parent).length - crowd.first;
  return (
    <>
      <b>
        {countOf(count, "frame")} too narrow to draw: {formatShare(crowd.total, view.weights.all)}
      </b>
      <p>Zoom in on the frame above, or pick a method in the table.</p>
    </>
  );
}

export function Tooltip({ view, subject, at }: { view: View; subject: Call | Crowd; at: Point }) {
  const contents = useMemo(
    () =>
      subject instanceof Call ? (
        <CallContents view={view} call={subject} />
      ) : (
        <CrowdContents view={view} crowd={subject} />
      ),
    [view, subject],
  );
  return <Floating at={at}>{contents}</Floating>;
}
