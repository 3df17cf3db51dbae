#include "cli/events.h"

#include <algorithm>

namespace hotwick::cli {

bool Events::has(analysis::Event event) const {
  return all || std::ranges::count(named, event) != 0;
}

wire::EventGroups Events::Groups() const {
  using analysis::Event;
  wire::EventGroups groups;
  if (has(Event::kWall)) groups.Add(wire::EventGroup::kWall);
  if (has(Event::kLocks) || has(Event::kLockHolders)) groups.Add(wire::EventGroup::kLocks);
  if (has(Event::kExceptions)) groups.Add(wire::EventGroup::kExceptions);
  if (has(Event::kRuntime)) groups.Add(wire::EventGroup::kRuntime);
  return groups;
}

Result<Events> ParseEvents(const std::string& list) {
  Events events;
  for (size_t start = 0; start <= list.size();) {
    const std::string name = list.substr(start, list.find(',', start) - start);
    start += name.size() + 1;
    if (name == "all") {
      events.all = true;
    } else if (const auto event = analysis::EventNamed(name)) {
      if (std::ranges::count(events.named, *event) == 0) events.named.push_back(*event);
    } else {
      return Fail(
          "unknown event '{}': use -e cpu, wall, alloc, live, locks, lock-holders, exceptions, "
          "runtime, crash or all",
          name);
    }
  }
  std::ranges::sort(events.named);
  return events;
}

}  // namespace hotwick::cli
