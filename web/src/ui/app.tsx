import { useMemo } from "preact/hooks";
import { CrashView } from "../crash/crash-view";
import { ExceptionsView } from "../exceptions/exceptions-view";
import { LocksView } from "../locks/locks-view";
import { MemoryView } from "../memory/memory-view";
import { ProbesView } from "../probes/probes-view";
import type { Payload } from "../profile/payload";
import { decodeProfile } from "../profile/profile";
import { RuntimeView } from "../runtime/runtime-view";
import { SelectionBar } from "../selection/selection-bar";
import { linkToGraph, type Show } from "../state/links";
import { useNavigator } from "../state/navigator";
import { arrangeTabs, dataOf, graphOf, type Tab } from "../state/tabs";
import { TimelineView } from "../timeline/timeline-view";
import { WallView } from "../wall/wall-view";
import { Explorer } from "./explorer";
import { Findings } from "./findings";
import { Header } from "./header";
import { NoSamples } from "./notice";
import { FamilySwitch, TabSwitch } from "./tab-switch";

export function App({ payload }: { payload: Payload }) {
  const { recording, memory, wall, locks, throws, probes, runtime, timeline, postmortem } = payload;
  const navigator = useNavigator(payload);
  const { view, range, threads, label } = navigator.address;
  const selection = useMemo(() => ({ range, threads, label }), [range, threads, label]);
  const tabs = arrangeTabs(payload, view, (tab) => navigator.change({ view: tab }));
  const data = dataOf(payload, view);
  const isEmpty = data?.samples === 0 && view !== "memory" && view !== "probes";
  const show: Show = (event, request) => navigator.change(linkToGraph(payload, event, request));
  const partsOf = (tab: Tab) => ({
    payload,
    navigator,
    selection,
    show,
    isShown: view === tab && !isEmpty,
  });

  return (
    <>
      <Header payload={payload} data={data}>
        {tabs.heads.length > 1 && <TabSwitch tabs={tabs} />}
      </Header>
      <Findings payload={payload} navigator={navigator} />
      {view !== "crash" && (runtime || payload.events.some(({ samples }) => samples > 0)) && (
        <SelectionBar payload={payload} navigator={navigator} />
      )}
      {tabs.family.length > 1 && <FamilySwitch tabs={tabs} />}
      {data && isEmpty && <NoSamples event={data.event} recording={recording} />}
      {data && !isEmpty && view === graphOf(data.event) && (
        <Explorer key={view} {...{ payload, navigator }} profile={decodeProfile(payload, data)} />
      )}
      {postmortem && <CrashView postmortem={postmortem} isShown={view === "crash"} />}
      {memory && <MemoryView memory={memory} {...partsOf("memory")} />}
      {wall && <WallView wall={wall} {...partsOf("wall")} />}
      {locks && <LocksView locks={locks} {...partsOf("locks")} />}
      {throws && <ExceptionsView throws={throws} {...partsOf("exceptions")} />}
      {probes && <ProbesView probes={probes} {...partsOf("probes")} />}
      {runtime && <RuntimeView runtime={runtime} {...partsOf("runtime")} />}
      {timeline && <TimelineView timeline={timeline} {...partsOf("timeline")} />}
    </>
  );
}
