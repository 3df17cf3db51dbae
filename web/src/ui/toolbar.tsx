import type { Highlight } from "../state/highlight";
import type { View } from "../state/view";
import { WORDING } from "../text/events";
import { Help } from "./help";
import { SearchBox } from "./search-box";

export function Toolbar({ view, highlight }: { view: View; highlight: Highlight }) {
  const { address, change } = view.navigator;
  return (
    <div class="toolbar">
      <div class="joined">
        {[false, true].map((showsTree) => (
          <button
            key={showsTree}
            type="button"
            title="v"
            aria-pressed={address.showsTree === showsTree}
            onClick={() => change({ showsTree })}
          >
            {showsTree ? "Call tree" : "Flame graph"}
          </button>
        ))}
      </div>
      <div class="joined">
        <button
          type="button"
          title="Callers above what they call"
          aria-pressed={!view.inverted}
          onClick={() => view.setInverted(false)}
        >
          Top down
        </button>
        <button
          type="button"
          title={`${WORDING[view.profile.event].inverted} (i)`}
          aria-pressed={view.inverted}
          onClick={() => view.setInverted(true)}
        >
          Inverted
        </button>
      </div>
      <label title="Count libraries, the platform and native code as part of the program's method that called them (m)">
        <input type="checkbox" checked={address.ownCode} onChange={view.toggleOwnCode} />
        My code only
      </label>
      <label title="The native frames between a thread's root and its first managed frame (s)">
        <input
          type="checkbox"
          checked={view.showsStartup}
          onChange={() => view.setShowsStartup(!view.showsStartup)}
        />
        Start-up frames
      </label>
      <SearchBox view={view} highlight={highlight} />
      <Help event={view.profile.event} />
    </div>
  );
}
