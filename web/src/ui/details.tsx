import type { Process, Recording } from "../profile/payload";
import { countOf, formatCommand, formatTime } from "../text/format";
import { IMPORTED, runtimeLabel, triggerOf } from "../text/labels";
import type { StatedLoss } from "../text/losses";

export type Fact = [name: string, value: string];

/** Leaves out the facts that have no value. */
export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value !== "")
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

function describe(process: Process): Fact[] {
  const started = process.attached ? "attached" : "launched";
  const dropped = process.dropped
    .filter(([, count]) => count > 0)
    .map(([reason, count]) => `${countOf(count, "sample")}: ${reason}`);
  return [
    ["Command", formatCommand(process.command)],
    ["Runtime", `${runtimeLabel(process)}, ${process.trigger === IMPORTED ? IMPORTED : started}`],
    ["Trigger", triggerOf(process)],
    ["CPU time", process.cpuNs > 0 ? formatTime(process.cpuNs) : ""],
    ["Dropped", dropped.join("\n")],
    ["Notes", process.notes.join("\n")],
  ];
}

interface Props {
  recording: Recording;
  sampling: string;
  losses: StatedLoss[];
}

export function Details({ recording, sampling, losses }: Props) {
  const isImported = recording.processes[0]?.trigger === IMPORTED;
  const started = new Date(recording.startMs).toLocaleString(undefined, { timeZoneName: "short" });
  return (
    <>
      <h2>Recording</h2>
      <Facts
        facts={[
          ["Started", recording.startMs > 0 ? started : ""],
          ["Host", recording.host],
          ["Sampling", sampling],
          ["Stack limit", recording.maxDepth > 0 ? countOf(recording.maxDepth, "frame") : ""],
          ["Recorded by", isImported ? "" : `hotwick ${recording.toolVersion}`],
          ["Filter", formatCommand(recording.filter)],
          ["Problem", recording.problem],
          [
            "Losses",
            losses
              .filter((loss) => loss.samples > 0)
              .map((loss) => loss.explanation)
              .join("\n"),
          ],
        ]}
      />
      {recording.processes.map((process) => (
        <section key={process}>
          <h2>{process.label}</h2>
          <Facts facts={describe(process)} />
        </section>
      ))}
    </>
  );
}
