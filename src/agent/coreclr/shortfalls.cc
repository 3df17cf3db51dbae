#include "agent/coreclr/shortfalls.h"

namespace hotwick::agent::coreclr {

std::string_view SentenceFor(Shortfall shortfall) {
  switch (shortfall) {
    case Shortfall::kLateEvents:
      return "The runtime was slow to turn its events on, as it is when it collects without a "
             "break, so some may be missing.";
    case Shortfall::kThreadNames:
      return "Too many named threads were waiting to be started, so some may have only the first "
             "15 bytes of their names.";
    case Shortfall::kKeptNames:
      return "There were too many threads, or classes and methods that can be unloaded, so the "
             "ends of some are missing or have no name.";
    case Shortfall::kCatchers:
      return "Too many exceptions were under way at once, so some have no catcher.";
    case Shortfall::kHeapPaths:
      return "The heap has too many types, fields, threads or load contexts, so some paths lack "
             "steps or are missing.";
    case Shortfall::kCodeMap:
      return "The process has too many assemblies or too much code, so the map lacks some of it.";
    case Shortfall::kCount:
      break;
  }
  return {};
}

}  // namespace hotwick::agent::coreclr
