import type { ComponentChildren } from "preact";
import type { Selection } from "../profile/narrow";
import { Kind, type Payload } from "../profile/payload";
import { useSelected } from "../selection/hooks";
import { NothingSelected, RowsLeftOut, ScopeNote } from "../selection/scope-note";
import type { Show } from "../state/links";
import { countOf, formatCount, formatShare } from "../text/format";
import { Document } from "../ui/document";
import { FrameName } from "../ui/method-name";
import { Place, SiteLink, TypeName, Via } from "../ui/site";
import { amount, type Column, Table } from "../ui/table";
import type { Commonest, ThrowSite, Throws } from "./payload";
import { selectThrows } from "./selected";

interface Props {
  payload: Payload;
  throws: Throws;
  show: Show;
}

const MOST_TEXTS = 3;

function textsColumn(
  heading: string,
  of: (site: ThrowSite) => Commonest,
  spell: (text: string) => ComponentChildren,
): Column<ThrowSite> {
  function cell(site: ThrowSite) {
    const { distinct } = of(site);
    const texts = of(site).texts.slice(0, MOST_TEXTS);
    return (
      <div class="lines">
        {texts.map(([text, count]) => (
          <span key={text} class="site" title={text}>
            {count < site.count && (
              <span class="muted portion">{formatShare(count, site.count)}</span>
            )}
            {spell(text)}
          </span>
        ))}
        {distinct > texts.length && (
          <span class="muted">and {formatCount(distinct - texts.length)} more</span>
        )}
      </div>
    );
  }
  return { heading, value: (site) => of(site).texts[0]?.[0] ?? "", cell };
}

function Sites({ payload, throws: { sites, siteCount, count, samples }, show }: Props) {
  const format = (thrown: number) => (samples < count ? "~" : "") + formatCount(thrown);
  const open = (site: ThrowSite) => () => show("exceptions", { row: site.row });
  const columns: Column<ThrowSite>[] = [
    amount("Thrown", (site) => site.count, format, count),
    {
      heading: "Type, and who threw",
      value: (site) => site.type,
      cell: (site) => (
        <div class="lines">
          <b title={site.type}>
            <TypeName name={site.type} />
          </b>
          <SiteLink open={open(site)}>
            <Place site={site} recording={payload.recording} />
            <Via site={site} />
          </SiteLink>
        </div>
      ),
    },
    textsColumn(
      "Message",
      (site) => site.messages,
      (text) => <bdi class="name">{text}</bdi>,
    ),
  ];
  if (sites.some(({ catchers }) => catchers.distinct > 0)) {
    const spell = (name: string) => <FrameName name={name} kind={Kind.managed} />;
    columns.push(textsColumn("Caught in", (site) => site.catchers, spell));
  }
  return (
    <section>
      <h2>Exceptions by type and site</h2>
      <p class="muted">
        {sites.length < siteCount && `The commonest ${sites.length} of `}
        {countOf(siteCount, "site")}. Click one for its flame graph.
      </p>
      <Table label="Exceptions" rows={sites} columns={columns} open={open} />
    </section>
  );
}

function Types({ throws: { types, count }, show }: Props) {
  type Row = Commonest["texts"][number];
  const open =
    ([type]: Row) =>
    () =>
      show("exceptions", { callers: [type] });
  const columns: Column<Row>[] = [
    amount("Thrown", ([, thrown]) => thrown, formatCount, count),
    {
      heading: "Type",
      value: ([type]) => type,
      cell: (row) => (
        <SiteLink open={open(row)}>
          <TypeName name={row[0]} />
        </SiteLink>
      ),
    },
  ];
  return (
    <section class="census">
      <h2>By type</h2>
      <p class="muted">
        {types.texts.length < types.distinct && `The commonest ${types.texts.length} of `}
        {countOf(types.distinct, "type")}.
      </p>
      <Table label="Types" rows={types.texts} columns={columns} open={open} />
    </section>
  );
}

export function ExceptionsView({
  isShown,
  selection,
  ...given
}: Props & { isShown: boolean; selection: Selection }) {
  const throws = useSelected(given.throws, selection, isShown, () =>
    selectThrows(given.payload, given.throws, selection),
  );
  if (given.throws.sites.length === 0) return null;
  const lacksTexts = given.throws.sites.some(({ messages, catchers }) =>
    [messages, catchers].some(({ texts, distinct }) => texts.length < distinct),
  );
  return (
    <Document name="exceptions" isShown={isShown}>
      <RowsLeftOut selection={selection} whole={given.throws} />
      {lacksTexts && (
        <ScopeNote selection={selection}>
          Of a site's messages and catchers, only the commonest of the whole recording are counted.
        </ScopeNote>
      )}
      {throws.sites.length > 0 ? <Sites {...given} throws={throws} /> : <NothingSelected />}
      {throws.count > 0 && <Types {...given} throws={throws} />}
    </Document>
  );
}
