import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { EventData, Payload, Process, Recording } from "../profile/payload";
import { formatCommand, formatShare, shortCommand } from "../text/format";
import { lossesOf, lostEvents, type StatedLoss } from "../text/losses";
import { describeSampling } from "../text/sampling";
import { Details, Facts } from "./details";
import { Popover } from "./popover";
import { summarise } from "./summary";

/** From this share on, a loss can change what the graph says. */
const NOTABLE_LOSS = 0.01;
/** The rest are under Details. */
const NOTES_IN_HEADER = 3;

interface Props {
  payload: Payload;
  /** Null for the views of the runtime. */
  data: EventData | null;
}

function LossList({ losses }: { losses: StatedLoss[] }) {
  return (
    <ul class="losses" aria-label="Lost samples">
      {losses.map(({ name, samples, whole, figure, explanation }) => {
        const hasShare = samples > 0 && whole > 0;
        const isNotable = hasShare && samples >= whole * NOTABLE_LOSS;
        return (
          <li key={name} title={explanation} class={isNotable ? "notable" : ""}>
            <b>{figure}</b> {name}
            {hasShare && ` (${formatShare(samples, whole)})`}
          </li>
        );
      })}
    </ul>
  );
}

/** A note that several processes share is given once. */
function collectNotes({ problem, filter, processes }: Recording): string[] {
  const owners = new Map<string, Process[]>();
  for (const process of processes) {
    for (const note of process.notes) owners.set(note, [...(owners.get(note) ?? []), process]);
  }
  const attribute = ([note, { length, 0: first }]: [string, Process[]]) => {
    if (length === processes.length) return note;
    return `${length === 1 ? first.label : `${length} processes`}: ${note}`;
  };
  const filtered = filter.length > 0 ? `Only the samples that pass ${formatCommand(filter)}` : "";
  return [problem, filtered, ...[...owners].map(attribute)].filter((note) => note !== "");
}

function Notes({ notes }: { notes: string[] }) {
  const [isHidden, setHidden] = useState(false);
  if (notes.length === 0 || isHidden) return null;
  return (
    <div class="note-box">
      <ul class="notes" aria-label="Notes">
        {notes.slice(0, NOTES_IN_HEADER).map((note) => (
          <li key={note}>{note}</li>
        ))}
        {notes.length > NOTES_IN_HEADER && (
          <li>{notes.length - NOTES_IN_HEADER} more under Details.</li>
        )}
      </ul>
      <button
        type="button"
        class="link"
        title="They stay under Details"
        onClick={() => setHidden(true)}
      >
        Hide notes
      </button>
    </div>
  );
}

/** `children` are the switch between the views. */
export function Header({ payload, data, children }: Props & { children: ComponentChildren }) {
  const { recording, runtime, postmortem } = payload;
  const saves = postmortem?.saves.slice(-1).map(({ claim }) => claim) ?? [];
  const sampling = data ? describeSampling(data.event, recording.heap) : "";
  const losses = data ? lossesOf(data, recording.heap) : lostEvents(runtime);
  const { processes } = recording;
  const command = processes[0]?.command ?? [];
  return (
    <header>
      <div class="title">
        <span class="brand">
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d="M8.6 0C9 3.5 14 5.5 14 10a6 6 0 0 1-12 0c0-2 .9-3.4 2.2-4.6.2 1.3.7 2 1.5 2.4C5.3 4.5 6.3 2 8.6 0z" />
          </svg>
          hotwick
        </span>
        <h1 title={formatCommand(command)}>{shortCommand(command) || "Profile"}</h1>
        {processes.length > 1 && <span class="muted">{processes.length} processes</span>}
        {children}
        <Popover id="details" title="All about this recording" label="Details">
          <Details {...{ recording, sampling, losses }} />
        </Popover>
      </div>
      <div class="summary">
        <Facts facts={summarise(payload, data)} />
        <LossList losses={losses} />
      </div>
      {sampling && <p class="sampling muted">{sampling}</p>}
      <Notes notes={[...saves, ...collectNotes(recording)]} />
    </header>
  );
}
