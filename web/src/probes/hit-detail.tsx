import { useLayoutEffect, useRef } from "preact/hooks";
import { Kind, type Payload, type Where } from "../profile/payload";
import { profileOf, ROOT } from "../profile/profile";
import { countOf, formatTime } from "../text/format";
import { formatMoment } from "../timeline/range";
import { Facts } from "../ui/details";
import { Place } from "../ui/site";
import { figure, Table } from "../ui/table";
import type { Hit } from "./payload";
import { type Step, stepsOf, valuesOf } from "./values";

/** The innermost frame first. Empty if the hit has no stack. */
function stackOf(payload: Payload, hit: Hit): Where[] {
  const profile = profileOf(payload, "probe");
  if (!profile) return [];
  const { nodes, cells, frames, methods } = profile;
  const stack: Where[] = [];
  for (
    let node = cells.node[cells.tag.indexOf(hit.tag)] ?? ROOT;
    node !== ROOT;
    node = nodes.parent[node]
  ) {
    const [frame, method] = [nodes.frame[node], nodes.method[node]];
    if (methods.kind[method] === Kind.process) continue;
    stack.push({
      process: 0,
      method: methods.name[method],
      file: frames.files[frames.file[frame]].path,
      line: frames.line[frame],
    });
  }
  return stack;
}

const STEP_COLUMNS = [
  figure<Step>("Line", (step) => step.line, String),
  figure<Step>(
    "Took",
    (step) => step.ns ?? -1,
    (ns) => (ns < 0 ? "" : formatTime(ns)),
  ),
];

export function HitDetail({ payload, hit }: { payload: Payload; hit: Hit }) {
  const ref = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    ref.current?.scrollIntoView({ block: "nearest" });
  }, [hit]);
  const stack = stackOf(payload, hit);
  const { steps, leftOut } = stepsOf(hit.details);
  return (
    <aside class="hit" aria-label="The chosen hit" ref={ref}>
      <h3>
        <bdi>{hit.method}</bdi> at {formatMoment(hit.timeNs, 1e6)}
      </h3>
      <Facts facts={valuesOf(hit.details)} />
      {steps.length > 0 && <Table label="Steps" rows={steps} columns={STEP_COLUMNS} />}
      {leftOut > 0 && <p class="muted">And {countOf(leftOut, "more step")}.</p>}
      <h3>Stack</h3>
      {stack.length === 0 && <p class="muted">None was taken.</p>}
      {stack.map((frame) => (
        <Place key={frame} site={frame} recording={{ ...payload.recording, processes: [] }} />
      ))}
    </aside>
  );
}
