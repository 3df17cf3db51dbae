import { useState } from "preact/hooks";
import { countOf, formatBytes } from "../text/format";
import { Facts } from "../ui/details";
import { Document } from "../ui/document";
import { TypeName } from "../ui/site";
import { figure, Table } from "../ui/table";
import { LastSeconds, words } from "./last-seconds";
import { MemoryCurve } from "./memory-curve";
import type { Crash, Exhaustion, Library, LiveSite, Postmortem, ThreadGroup, Who } from "./payload";
import { Stack } from "./stack";

const FIRST_GROUPS = 10;
const NAMED_THREADS = 3;

const nameOf = ({ thread, tid }: Who) => `${thread} (${tid})`;

const LIBRARY_COLUMNS = [
  words<Library>("Library", (library) => library.path),
  words<Library>("Build id", (library) => library.build_id),
  words<Library>("Start", (library) => library.start),
  words<Library>("In the stack", (library) => (library.in_stack ? "yes" : "")),
];

const SITE_COLUMNS = [
  figure<LiveSite>("Live", (site) => site.live_bytes, formatBytes),
  {
    heading: "Type",
    value: (site: LiveSite) => site.type,
    cell: (site: LiveSite) => <TypeName name={site.type} />,
  },
  {
    heading: "Allocated at",
    value: (site: LiveSite) => site.place,
    cell: (site: LiveSite) => (
      <bdi title={[...site.stack].reverse().join("\n")}>{site.place || site.stack.at(-2)}</bdi>
    ),
  },
];

function Group({ group: { threads, state, system_call, frames } }: { group: ThreadGroup }) {
  const rest = threads.length - NAMED_THREADS;
  const place = frames.find(({ kind }) => kind === "managed");
  return (
    <details>
      <summary title={threads.map(nameOf).join("\n")}>
        <bdi>{threads.slice(0, NAMED_THREADS).map(nameOf).join(", ")}</bdi>
        {rest > 0 && ` and ${rest} more`}{" "}
        <bdi class="muted">{[state, system_call, place?.name].filter(Boolean).join(", ")}</bdi>
      </summary>
      {frames.length > 0 ? <Stack rows={frames} /> : <p class="muted">No stack is known.</p>}
    </details>
  );
}

function OtherThreads({ groups }: { groups: ThreadGroup[] }) {
  const [shown, setShown] = useState(FIRST_GROUPS);
  if (groups.length === 0) return null;
  const count = groups.reduce((sum, { threads }) => sum + threads.length, 0);
  return (
    <section class="others">
      <h2>{countOf(count, "other thread")}</h2>
      {groups.slice(0, shown).map((group) => (
        <Group key={group} group={group} />
      ))}
      {groups.length > shown && (
        <button type="button" class="link" onClick={() => setShown(groups.length)}>
          Show all
        </button>
      )}
    </section>
  );
}

function Death({ crash }: { crash: Crash }) {
  const { instruction, exit_code, ended_by, libraries, frames } = crash;
  const registers = Object.entries(crash.registers);
  const exit = [exit_code, ended_by && `by ${ended_by}`, crash.core_dumped && "with a core dump"];
  return (
    <>
      <section class="alarm">
        <h2>
          <bdi>{crash.claim}</bdi>
        </h2>
        {crash.message && <bdi class="message">{crash.message}</bdi>}
        {crash.evidence && <p>{crash.evidence}</p>}
        <Facts
          facts={[
            ["Signal", [crash.signal_name, crash.code].filter(Boolean).join(", ")],
            ["Address", crash.address],
            ["Program counter", crash.pc],
            ["Instruction", instruction.text],
            ["Bytes", instruction.bytes],
            ["The JVM's own report", crash.error_file],
            ["Exit code", exit_code === null ? "" : exit.filter(Boolean).join(", ") || "0"],
          ]}
        />
      </section>
      <div class="at-fault">
        {frames.length > 0 && (
          <section class="dying">
            <h2>
              Stack of <bdi>{nameOf(crash)}</bdi>
            </h2>
            <Stack rows={frames} />
          </section>
        )}
        {registers.length > 0 && (
          <section class="registers">
            <h2>Registers</h2>
            <Facts facts={registers} />
          </section>
        )}
      </div>
      {crash.printed && (
        <section class="printed">
          <h2>What the runtime printed</h2>
          <bdi class="message">{crash.printed}</bdi>
        </section>
      )}
      {frames.length === 0 && <MemoryCurve crash={crash} />}
      <OtherThreads groups={crash.other_threads} />
      <LastSeconds crash={crash} />
      {frames.length > 0 && <MemoryCurve crash={crash} />}
      {libraries.length > 0 && (
        <section>
          <h2>Libraries</h2>
          <Table label="Libraries" rows={libraries} columns={LIBRARY_COLUMNS} />
        </section>
      )}
    </>
  );
}

function OutOfMemory({ of }: { of: Exhaustion }) {
  return (
    <>
      <section class="alarm">
        <h2>
          <bdi>{of.claim}</bdi>
        </h2>
        {of.message && <bdi class="message">{of.message}</bdi>}
        <p>
          Process {of.pid} said so {countOf(of.count, "time")}.
        </p>
      </section>
      {of.frames.length > 0 && (
        <section>
          <h2>
            Failing stack of <bdi>{nameOf(of)}</bdi>
          </h2>
          <Stack rows={of.frames} />
        </section>
      )}
      {(of.sites.length > 0 || of.sites_missing) && (
        <section>
          <h2>Largest live sites</h2>
          {of.sites.length > 0 && (
            <Table label="Largest live sites" rows={of.sites} columns={SITE_COLUMNS} />
          )}
          {of.sites_missing && <p class="muted">{of.sites_missing}</p>}
        </section>
      )}
    </>
  );
}

export function CrashView({ postmortem, isShown }: { postmortem: Postmortem; isShown: boolean }) {
  return (
    <Document name="crash" isShown={isShown}>
      {postmortem.crashes.map((crash) => (
        <Death key={crash} crash={crash} />
      ))}
      {postmortem.out_of_memory.map((of) => (
        <OutOfMemory key={of} of={of} />
      ))}
    </Document>
  );
}
