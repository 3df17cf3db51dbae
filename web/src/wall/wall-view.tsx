import type { Selection } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import { useSelected } from "../selection/hooks";
import { NothingSelected, RowsLeftOut } from "../selection/scope-note";
import type { Show } from "../state/links";
import { countOf, formatCount, formatShare, formatTime } from "../text/format";
import { TrackName } from "../timeline/reading";
import { TRACK_WORDING } from "../timeline/wording";
import { Document } from "../ui/document";
import { Notice } from "../ui/notice";
import { Place, SiteLink, Via } from "../ui/site";
import { amount, type Column, figure, Table } from "../ui/table";
import type { Wall, WallSite } from "./payload";
import { selectWall } from "./selected";

interface Props {
  payload: Payload;
  wall: Wall;
  show: Show;
}

function States({ wall: { byState, totalNs } }: { wall: Wall }) {
  return (
    <ul class="legend" aria-label="States">
      {byState.map(
        (ns, state) =>
          ns > 0 && (
            <li key={state} title={TRACK_WORDING[state][1]}>
              <TrackName track={state} /> <b>{formatShare(ns, totalNs)}</b>
            </li>
          ),
      )}
    </ul>
  );
}

function Sites({ payload, wall, show }: Props) {
  const { sites, siteCount, totalNs, idleNs } = wall;
  const stateName = (site: WallSite) => TRACK_WORDING[site.state][0];
  const open = (site: WallSite) => () => show("wall", { row: site.row });
  const columns: Column<WallSite>[] = [
    amount("Time", (site) => site.totalNs, formatTime, totalNs),
    { heading: "State", value: stateName, cell: (site) => <TrackName track={site.state} /> },
    {
      heading: "Where",
      meaning: "The innermost line of the program's own code, and what it called",
      value: (site) => site.method,
      cell: (site) => (
        <SiteLink open={open(site)}>
          <Place site={site} recording={payload.recording} />
          <Via site={site} />
        </SiteLink>
      ),
    },
    { heading: "System call", value: (site) => site.systemCall, cell: (site) => site.systemCall },
    figure("Threads", (site) => site.threads, formatCount),
  ];
  return (
    <section>
      <h2>Where the time went</h2>
      <States wall={wall} />
      <p class="muted">
        {sites.length < siteCount && `The heaviest ${sites.length} of `}
        {countOf(siteCount, "site")}
        {idleNs > 0 && `, without ${formatTime(idleNs)} of waiting for work`}. Click one for its
        flame graph.
      </p>
      <Table
        label="Wall time"
        rows={sites}
        columns={columns.filter(({ value }) => sites.some(value))}
        open={open}
        first={20}
      />
    </section>
  );
}

export function WallView({
  isShown,
  selection,
  ...props
}: Props & { isShown: boolean; selection: Selection }) {
  const wall = useSelected(props.wall, selection, isShown, () =>
    selectWall(props.payload, props.wall, selection),
  );
  if (props.wall.sites.length > 0) {
    return (
      <Document name="wall" isShown={isShown}>
        <RowsLeftOut selection={selection} whole={props.wall} />
        {wall.sites.length > 0 ? <Sites {...props} wall={wall} /> : <NothingSelected />}
      </Document>
    );
  }
  if (!isShown) return null;
  return (
    <Notice title="Every thread only waited for work">
      <p>Put the program under load while it is recorded.</p>
      <button type="button" onClick={() => props.show("wall", {})}>
        Show where they waited
      </button>
    </Notice>
  );
}
