import type { ComponentChildren } from "preact";
import type { EventName, Recording } from "../profile/payload";
import { formatBytes, formatTime } from "../text/format";

export function Notice({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="notice">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function NoThreads({ showAll }: { showAll: () => void }) {
  return (
    <Notice title="No thread is chosen">
      <button type="button" onClick={showAll}>
        Show all threads
      </button>
    </Notice>
  );
}

function NoAllocations({ intervalBytes }: { intervalBytes: number }) {
  return (
    <Notice title="No allocations were sampled">
      <p>
        About one object is sampled in every {formatBytes(intervalBytes)} that the program
        allocates. Put it under load, record for longer, or give a smaller{" "}
        <code>--alloc-interval</code>.
      </p>
    </Notice>
  );
}

function NothingLive({ hasCollection }: { hasCollection: boolean }) {
  return hasCollection ? (
    <Notice title="No sampled object is still live">
      <p>None of them was found in use at the end of the recording.</p>
    </Notice>
  ) : (
    <Notice title="No collection ran">
      <p>
        Until one does, live objects cannot be told from garbage. Record for longer, or use{" "}
        <code>hotwick leaks</code>, which ends with a collection.
      </p>
    </Notice>
  );
}

const ABSENCES: Partial<Record<EventName, [title: string, explanation: string]>> = {
  wall: ["No thread was sampled", "Record for longer, or with a shorter interval."],
  locks: [
    "No wait for a lock was recorded",
    "A lock that is free when it is wanted costs no wait.",
  ],
  "lock-holders": [
    "No lock's holder was sampled",
    "A holder is sampled only while another thread waits, and a short wait can pass unseen.",
  ],
  exceptions: [
    "No exception was recorded",
    "Caught exceptions count too, so none was seen at all.",
  ],
  probe: [
    "The probe kept no hit",
    "The table has its counts. A trace keeps calls with --args, --when or --slower-than.",
  ],
};

export function NoSamples({ event, recording }: { event: EventName; recording: Recording }) {
  const { heap } = recording;
  if (event === "live" && heap.allocatedBytes > 0)
    return <NothingLive hasCollection={heap.hasCollection} />;
  if (recording.filter.length > 0) {
    return (
      <Notice title="No samples pass the filters">
        <p>Export the recording again with wider filters, or with none.</p>
      </Notice>
    );
  }
  if (recording.processes.length === 0) {
    return (
      <Notice title="No process was recorded">
        <p>
          The command started no JVM or .NET process that hotwick could load into. For one that is
          already running, find its id with <code>hotwick ps</code> and use <code>--pid</code>.
        </p>
      </Notice>
    );
  }
  const absence = ABSENCES[event];
  if (absence) {
    return (
      <Notice title={absence[0]}>
        <p>{absence[1]}</p>
      </Notice>
    );
  }
  if (event !== "cpu") return <NoAllocations intervalBytes={heap.intervalBytes} />;
  return (
    <Notice title="No samples were recorded">
      <p>
        A thread is sampled once for every {formatTime(recording.intervalNs)} of CPU time that it
        uses. One that sleeps, or waits for a lock or for input, is not sampled.
      </p>
      <ul>
        <li>Put the program under load while it is recorded.</li>
        <li>
          Record for longer, as with <code>-d 60s</code>.
        </li>
        <li>
          Sample more often, with a shorter <code>-i</code>.
        </li>
      </ul>
    </Notice>
  );
}
