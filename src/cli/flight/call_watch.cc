#include "cli/flight/call_watch.h"

#include <algorithm>

#include "cli/command.h"

namespace hotwick::cli {

void CallWatch::OnProgress(const probe::Progress& progress) {
  constexpr size_t kMostRefusalsTold = 10;
  Told& told = told_[progress.pid];
  for (; told.refusals < std::min(progress.refusals.size(), kMostRefusalsTold); ++told.refusals) {
    const probe::Refusal& refusal = progress.refusals[told.refusals];
    Tell(fmt::format("cannot probe {}: {}", refusal.name, refusal.why));
  }
  if (progress.cost != 0 && !std::exchange(told.cost, true)) {
    Tell(fmt::format(
        "the probe in process {} cost too much, most of it in {}, and turned itself off; no rule "
        "about calls works there any more",
        progress.pid, progress.costliest));
  }
  if (progress.armed && !std::exchange(armed_, true)) hopeless_ = outcome_.IsHopeless(progress);
}

void CallWatch::OnEnd(const probe::Progress& progress, bool /*whole*/) {
  OnProgress(progress);
  told_.erase(progress.pid);
  probe::Progress judged = progress;
  judged.cost = 0;  // That has been told.
  outcome_.Add(judged);
}

Status CallWatch::Judge() const {
  Status verdict = outcome_.Judge();
  if (hopeless_) return verdict;
  if (const std::string remark = verdict ? outcome_.Remark() : verdict.error().message;
      !remark.empty()) {
    Tell(remark);
  }
  return {};
}

}  // namespace hotwick::cli
