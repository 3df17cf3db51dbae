import type { Selection } from "../profile/narrow";
import type { Payload } from "../profile/payload";
import { useSelected } from "../selection/hooks";
import { NothingSelected, RowsLeftOut, ScopeNote } from "../selection/scope-note";
import type { Show } from "../state/links";
import { formatWaits } from "../text/events";
import { countOf, formatCount, formatShare, formatTime } from "../text/format";
import { threadName } from "../text/labels";
import { Document } from "../ui/document";
import { BriefPlace, Place, processOf, SiteLink, TypeName, Via } from "../ui/site";
import { amount, type Column, figure, Table } from "../ui/table";
import type { Link, Locks, WaiterSite } from "./payload";
import { selectLocks } from "./selected";

interface Props {
  payload: Payload;
  locks: Locks;
  show: Show;
}

function Deadlock({ payload: { threads, recording }, links }: { payload: Payload; links: Link[] }) {
  const nameOf = ({ thread }: Link) => (
    <b>
      <bdi>{threadName(threads[thread])}</bdi>
    </b>
  );
  const process = processOf(recording, threads[links[0].thread].process);
  return (
    <section class="alarm">
      <h2>
        Deadlock of {countOf(links.length, "thread")}
        {process && ` in ${process}`}
      </h2>
      <ol class="side-by-side">
        {links.map((link, index) => (
          <li key={link}>
            <p>
              {nameOf(link)} waits for a <bdi>{link.type}</bdi> that{" "}
              {nameOf(links[(index + 1) % links.length])} holds
            </p>
            {link.stack.map((frame) => (
              <Place key={frame} site={frame} recording={{ ...recording, processes: [] }} />
            ))}
          </li>
        ))}
      </ol>
    </section>
  );
}

function openersOf({ show }: Props, { row }: WaiterSite) {
  return { waiters: () => show("locks", { row }), holders: () => show("lock-holders", { row }) };
}

function Holders({ site, ...props }: Props & { site: WaiterSite }) {
  const open = openersOf(props, site).holders;
  if (site.holders.length === 0) return <span class="muted">not sampled</span>;
  return (
    <div class="lines">
      {site.holders.map((holder) => (
        <SiteLink key={holder} open={open}>
          <span class="muted portion">{formatShare(holder.waitNs, site.waitNs)}</span>
          <BriefPlace site={holder} recording={{ ...props.payload.recording, processes: [] }} />
          <Via site={holder} />
        </SiteLink>
      ))}
    </div>
  );
}

function columnsOf(props: Props): Column<WaiterSite>[] {
  const { locks, payload } = props;
  return [
    amount("Waited", (site) => site.waitNs, formatTime, locks.waitNs),
    {
      heading: "Lock, and who waited",
      value: (site) => site.type,
      cell: (site) => (
        <div class="lines">
          <span class="site" title={site.type}>
            <b>
              <TypeName name={site.type} />
            </b>
            {site.locks > 1 && <span class="muted">×{formatCount(site.locks)}</span>}
          </span>
          <SiteLink open={openersOf(props, site).waiters}>
            <Place site={site} recording={payload.recording} />
            <Via site={site} />
          </SiteLink>
          {site.unfinished > 0 && (
            <span class="trend capped">
              {formatCount(site.unfinished)} still waiting at the end
            </span>
          )}
        </div>
      ),
    },
    {
      heading: "Meanwhile the holder was in",
      meaning: "By share of the time that was waited. This is the code to make shorter.",
      value: (site) => site.holders[0]?.method ?? "",
      cell: (site) => <Holders site={site} {...props} />,
    },
    {
      heading: "Waits",
      meaning: "With ~, an estimate from sampled waits",
      value: (site) => site.waits,
      cell: (site) => (site.samples > 0 ? formatWaits(site) : "?"),
    },
    figure(
      "Longest",
      (site) => site.longestNs,
      (ns) => (ns > 0 ? formatTime(ns) : "?"),
    ),
    figure("Threads", (site) => site.threads, formatCount, "That waited here"),
  ];
}

export function LocksView({
  isShown,
  selection,
  ...given
}: Props & { isShown: boolean; selection: Selection }) {
  const locks = useSelected(given.locks, selection, isShown, () =>
    selectLocks(given.payload, given.locks, selection),
  );
  const props = { ...given, locks };
  const { sites, siteCount, deadlocks, deadlockCount } = locks;
  if (given.locks.sites.length === 0) return null;
  return (
    <Document name="locks" isShown={isShown}>
      <RowsLeftOut selection={selection} whole={given.locks} />
      {deadlocks.length > 0 && (
        <ScopeNote selection={selection}>A deadlock shows whatever is selected.</ScopeNote>
      )}
      {deadlocks.map((links) => (
        <Deadlock key={links} payload={props.payload} links={links} />
      ))}
      <section>
        {deadlockCount > deadlocks.length && (
          <p>And {countOf(deadlockCount - deadlocks.length, "more deadlock")}.</p>
        )}
        <h2>Locks by type and waiter</h2>
        <p class="muted">
          {sites.length < siteCount && `The heaviest ${sites.length} of `}
          {countOf(siteCount, "site")}. Click a waiter or a holder for its flame graph.
        </p>
        {sites.length === 0 ? (
          <NothingSelected />
        ) : (
          <Table
            label="Locks"
            rows={sites}
            columns={columnsOf(props)}
            open={(site) => openersOf(props, site).waiters}
          />
        )}
      </section>
    </Document>
  );
}
