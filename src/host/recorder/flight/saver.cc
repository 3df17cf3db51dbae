#include "host/recorder/flight/saver.h"

#include <sys/eventfd.h>

#include <algorithm>

#include "base/clock.h"
#include "host/analysis/amounts.h"

namespace hotwick::recorder {
namespace {

constexpr size_t kMostWaiting = 32;

std::string Describe(const Save& save) {
  return fmt::format("{}: {}", save.why.texts[0], save.why.texts[1]);
}

}  // namespace

Saver::Saver(const KeepPlan& plan, const std::string& output)
    : plan_(plan), folder_(output), done_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Saver::Want(Save save) {
  if (Admit(save)) waiting_.push_back(std::move(save));
}

bool Saver::Admit(const Save& save) {
  if (save.asker) {
    if (waiting_.size() < kMostWaiting) return true;
    save.asker->Answer(Fail("{} saves are waiting already; try again later", waiting_.size()));
    return false;
  }
  // One that has not begun will hold this too.
  if (std::ranges::count(waiting_, save.origin, &Save::origin) != 0) return false;
  if (save.origin == Save::Origin::kCrash) return true;
  uint64_t& until_ns = cool_until_ns_.at(static_cast<size_t>(save.origin));
  if (save.wanted_ns >= until_ns) {
    until_ns = save.wanted_ns + plan_.cool_down_ns;
    return true;
  }
  ++counts_.cooled;
  if (!std::exchange(told_of_cool_down_, true)) {
    plan_.tell(fmt::format("not saved, as the cool-down lasts another {} ({})",
                           analysis::Time(until_ns - save.wanted_ns), Describe(save)));
  }
  return false;
}

bool Saver::FitsCaps(const Save& save, uint64_t bytes) {
  const SaveFolder::Usage used = folder_.UsageLike(save.tag);
  const bool too_many = used.files >= plan_.most_saves;
  if (!too_many && used.bytes + bytes <= plan_.most_saved_bytes) return true;
  ++counts_.capped;
  if (!std::exchange(told_of_caps_, true)) {
    plan_.tell(
        fmt::format("not saved, as that would pass {} ({}); remove earlier saves to make room",
                    too_many ? fmt::format("--max-saves {}", plan_.most_saves)
                             : "--max-saved " + analysis::FormatSize(plan_.most_saved_bytes),
                    Describe(save)));
  }
  return false;
}

void Saver::Begin(const Result<Pieces>& file) {
  Save save = std::move(waiting_.front());
  waiting_.pop_front();
  if (!file) return Conclude(save, file.error());
  if (!save.asker && !FitsCaps(save, SizeOf(*file))) return;
  writing_ = std::move(save);
  const auto write = [this, pieces = *file]() -> Result<std::string> {
    if (!writing_.asker || !writing_.asker->file) {
      return folder_.Write(writing_.tag, writing_.why.time_ns, pieces);
    }
    const Status written = WritePieces(writing_.asker->file.get(), pieces, "the file");
    if (!written) return written.error();
    return std::string();
  };
  // Without a thread to spare, it runs when its result is wanted.
  written_ = std::async(std::launch::async | std::launch::deferred, [this, write] {
    Result<std::string> path = write();
    eventfd_write(done_.get(), 1);
    return path;
  });
}

void Saver::Attend(bool wait, uint64_t now_ns) {
  eventfd_t signals = 0;
  if (busy() && (wait || eventfd_read(done_.get(), &signals) == 0 ||
                 written_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout)) {
    const Result<std::string> path = written_.get();
    eventfd_read(done_.get(), &signals);
    Conclude(std::exchange(writing_, {}), path);
  }
  if (now_ns < publish_due_ns_ || counts_ == published_) return;
  publish_due_ns_ = now_ns + base::kNsPerSecond;
  PublishCounts();
}

void Saver::Conclude(const Save& save, const Result<std::string>& path) {
  if (path) {
    ++counts_.saved;
    if (!path->empty()) counts_.last_file = *path;
    if (!save.asker) told_of_cool_down_ = told_of_caps_ = false;
    plan_.tell(fmt::format("saved {} ({})", path->empty() ? "to the asker's file" : *path,
                           Describe(save)));
  } else {
    ++counts_.failed;
    counts_.last_failure = path.error().message;
    plan_.tell(fmt::format("not saved: {} ({})", path.error().message, Describe(save)));
  }
  PublishCounts();
  if (save.asker) save.asker->Answer(path);
}

void Saver::PublishCounts() {
  published_ = counts_;
  plan_.on_counts(counts_);
}

}  // namespace hotwick::recorder
