import { Plot } from "../memory/plot";
import { formatBytes, formatTime } from "../text/format";
import type { Crash } from "./payload";

const CGROUP = "Its cgroup, with the page cache";

export function MemoryCurve({ crash }: { crash: Crash }) {
  const { memory, memory_limit_bytes: limit } = crash;
  const last = memory.at(-1);
  if (!last) return null;
  const rss = { label: "RSS", colour: "series-0", bytes: memory.map((at) => at.rss_bytes) };
  const used = memory.map((at) => at.cgroup_bytes ?? 0);
  const line = limit ? { label: CGROUP, colour: "heap-line", bytes: used } : null;
  return (
    <section class="curve">
      <h2>Memory</h2>
      <p class="muted">
        At {formatTime(Math.max(0, last.offset_ns))}, the last reading, its RSS (the area) was{" "}
        {formatBytes(last.rss_bytes)}.
        {limit &&
          ` Its cgroup (the line) used ${formatBytes(last.cgroup_bytes ?? 0)} of a limit of ${formatBytes(limit)}.`}
      </p>
      {last.offset_ns > memory[0].offset_ns && (
        <Plot
          title="Memory over time"
          measure="resident"
          timesNs={memory.map((at) => at.offset_ns)}
          layers={[rss]}
          {...{ line, limit }}
        />
      )}
    </section>
  );
}
