import { EVERYTHING, type Selection } from "../profile/narrow";
import type { EventName, Payload } from "../profile/payload";
import { useSelected } from "../selection/hooks";
import { NothingSelected, ScopeNote } from "../selection/scope-note";
import { linkToGraph } from "../state/links";
import type { Navigator } from "../state/navigator";
import { formatBytes, formatTime } from "../text/format";
import { Document } from "../ui/document";
import { processOf, sourceOf } from "../ui/site";
import { Census, Collections } from "./heap-tables";
import { Leaks } from "./leaks";
import type { Memory, Site } from "./payload";
import type { Scope } from "./scope";
import { selectMemory } from "./selected";
import { LiveSites, PromotedSites } from "./site-tables";
import { HeapOverTime } from "./timeline";

function Released({ site }: { site: Site }) {
  const place = [site.method || "the runtime", site.file && `(${sourceOf(site)})`].join(" ").trim();
  return (
    <li class="problem">
      {formatBytes(site.releasedBytes)} of <bdi>{site.type}</bdi> from <bdi>{place}</bdi> piled up,
      but was garbage by the walk. If the program had ended by then, its main thread may have held
      that: choose a <code>-d</code> that is shorter than its run.
    </li>
  );
}

function Walks({ memory, recording }: Scope) {
  const { walks, hasPaths, knowsLive, sites, releasedSites } = memory;
  return (
    <ul class="walks">
      {walks.map(({ process, pauseNs, problem }) => {
        const name = processOf(recording, process);
        const pause = `The walk of the heap paused ${name || "the program"} for ${formatTime(pauseNs)}.`;
        return (
          <li key={process} class={problem ? "problem" : "muted"}>
            {problem &&
              `${name ? `${name} has` : "There are"} no paths and no census: ${problem}. `}
            {(!problem || pauseNs > 0) && pause}
          </li>
        );
      })}
      {releasedSites.map((id) => (
        <Released key={id} site={sites[id]} />
      ))}
      {!hasPaths && knowsLive && (
        <li class="muted">
          Without a walk of the heap, garbage in the old generation looks live until that is
          collected.
          {walks.length === 0 && (
            <>
              {" "}
              <code>hotwick leaks</code> makes one, and finds what holds the objects.
            </>
          )}
        </li>
      )}
    </ul>
  );
}

interface Props {
  payload: Payload;
  memory: Memory;
  navigator: Navigator;
  selection: Selection;
  isShown: boolean;
}

export function MemoryView({ payload, memory, navigator, selection, isShown }: Props) {
  const openerWith =
    (kept: Selection) =>
    (site: Site, event: EventName = site.liveBytes > 0 ? "live" : "alloc") => {
      if (!payload.events.some((data) => data.event === event)) return undefined;
      const callers = [site.type, ...site.callers];
      return () => navigator.change({ ...linkToGraph(payload, event, { callers }), ...kept });
    };
  const scope = { memory, recording: payload.recording, opener: openerWith(EVERYTHING) };
  const selected = useSelected(memory, selection, isShown, () =>
    selectMemory(payload, memory, selection),
  );
  return (
    <Document name="memory" isShown={isShown}>
      <ScopeNote selection={selection}>
        The leaks, the plot, trends, ages, promotions, the sums by generation and the census are of
        the whole recording and of all threads. The live objects by site are those allocated in the
        selection.
      </ScopeNote>
      <section id="leaks">
        <Leaks {...scope} />
        <Walks {...scope} />
      </section>
      <HeapOverTime {...scope} />
      {selected.liveSites.length === 0 && memory.liveSites.length > 0 && (
        <section id="sites">
          <h2>Live objects by site</h2>
          <NothingSelected />
        </section>
      )}
      <LiveSites {...scope} memory={selected} opener={openerWith(selection)} />
      {scope.memory.walks.map((walk) => (
        <Census key={walk} walk={walk} recording={scope.recording} />
      ))}
      <Collections memory={selected} isAll={selection.range === null} />
      <PromotedSites {...scope} />
    </Document>
  );
}
