import { countOf, formatBytes, formatCount, formatTime } from "../text/format";
import { ShareBar } from "../ui/share-bar";
import { Place, SiteLink, TypeName } from "../ui/site";
import { type Column, figure, Table } from "../ui/table";
import type { Site, Trend } from "./payload";
import { colourOf, type Scope } from "./scope";

const TRENDS: Record<Trend, string> = {
  none: "Nothing is live",
  unclear: "Too little is known to tell",
  steady: "Its objects die as fast as they come, as in a cache or a queue",
  "start-up": "Built as the program started, and kept",
  burst: "Built at one time, and kept",
  capped: "A leak that has stopped growing",
  growing: "A leak",
};

const ALLOCATED = figure<Site>("Allocated", (site) => site.allocatedBytes, formatBytes);

function nameColumns({ memory, recording }: Scope, opener: Scope["opener"]): Column<Site>[] {
  return [
    {
      heading: "Type",
      value: (site) => site.type,
      cell: (site) => (
        <span class={`site ${colourOf(memory, site)}`} title={site.type}>
          <i class="swatch" />
          <TypeName name={site.type} />
        </span>
      ),
    },
    {
      heading: "Allocated at",
      value: (site) => site.method,
      cell: (site) => (
        <SiteLink open={opener(site)}>
          <Place site={site} recording={recording} />
        </SiteLink>
      ),
    },
  ];
}

export function LiveSites(scope: Scope) {
  const { sites, liveSites, liveSiteCount, liveBytes, collectionCount } = scope.memory;
  if (liveSites.length === 0) return null;
  const columns: Column<Site>[] = [
    {
      heading: "Live",
      value: (site) => site.liveBytes,
      cell: (site) => (
        <span class="amount" title={`From ${countOf(site.liveSamples, "sample")}`}>
          {formatBytes(site.liveBytes)} <ShareBar part={site.liveBytes} whole={liveBytes} />
        </span>
      ),
    },
    ...nameColumns(scope, scope.opener),
    {
      heading: "Trend",
      value: (site) => site.trend,
      cell: ({ trend }) => (
        <span class={`trend ${trend}`} title={TRENDS[trend]}>
          {trend}
        </span>
      ),
    },
    figure("Age", (site) => site.ageNs, formatTime, "The median, at the end of the recording"),
    figure("Survived", (site) => site.survived, formatCount, "Collections survived: the median"),
    figure(
      "Objects",
      (site) => Number(site.liveObjects.toPrecision(2)),
      (objects) => (objects > 0 ? formatCount(objects) : "?"),
      "Live objects: an estimate",
    ),
    ALLOCATED,
  ];
  if (liveSites.every((id) => sites[id].allocatedBytes === 0)) columns.pop();

  return (
    <section id="sites">
      <h2>Live objects by site</h2>
      <p class="muted">
        {liveSites.length < liveSiteCount && `The largest ${liveSites.length} of `}
        {countOf(liveSiteCount, "site")}, after {countOf(collectionCount, "collection")}.
      </p>
      <Table
        label="Live objects by site"
        rows={liveSites.map((id) => sites[id])}
        columns={columns}
        open={scope.opener}
      />
    </section>
  );
}

export function PromotedSites(scope: Scope) {
  const { sites, promotedSites, generations } = scope.memory;
  if (generations.length === 0) return null;
  // What has died is only in the graph of allocations.
  const opener = (site: Site) => scope.opener(site, "alloc");
  const columns = [
    figure<Site>("Promoted, then dead", (site) => site.promotedBytes, formatBytes),
    ...nameColumns(scope, opener),
    ALLOCATED,
  ];
  return (
    <section id="promoted">
      <h2>Promoted, and then dead</h2>
      <p class="muted">
        {promotedSites.length > 0
          ? "These objects lived just long enough to reach an older generation, which costs more to collect."
          : "No sampled object died after it was promoted."}
      </p>
      {promotedSites.length > 0 && (
        <Table
          label="Promoted sites"
          rows={promotedSites.map((id) => sites[id])}
          columns={columns}
          open={opener}
        />
      )}
    </section>
  );
}
