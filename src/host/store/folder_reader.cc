#include "host/store/folder_reader.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/clock.h"
#include "host/analysis/filter.h"
#include "host/recording/reader.h"
#include "host/store/joiner.h"
#include "host/store/segment_name.h"
#include "host/store/segment_reader.h"

namespace hotwick::store {
namespace {

using base::kNsPerMs;
using recording::Integrity;
using recording::Recording;

// Some samples lie a little outside their segment.
constexpr uint64_t kSlackMs = 10'000;

class FolderReader {
 public:
  explicit FolderReader(const Query& query)
      : query_(query),
        from_ns_(query.from_ns.value_or(0)),
        to_ns_(query.to_ns.value_or(UINT64_MAX)) {}

  // False once no more fits.
  bool Read(const std::string& folder) {
    std::set<SegmentId> done;
    // A segment that is sealed meanwhile can be missed under both of its names.
    for (int pass = 0; pass < 2; ++pass) {
      for (const SegmentName& name : ListSegments(folder)) {
        if (!done.contains(name.id) && Read(folder + "/" + name.Spell(), name))
          done.insert(name.id);
        if (joiner_.full()) return false;
      }
    }
    return true;
  }

  Result<Recording> Finish(const std::string& root) {
    if (joiner_.empty() && !problem_.empty()) return Error{problem_};
    if (joiner_.empty()) return Fail("{} has nothing for {}: {}", root, query_.Describe(), Hint());
    Recording all = joiner_.Finish();
    all.settings.start_ns = std::min(std::max(all.settings.start_ns, from_ns_), to_ns_);
    all.end_ns = std::max(std::min(all.end_ns, to_ns_), all.settings.start_ns);
    all.integrity = problem_.empty() ? Integrity::kComplete : Integrity::kDamaged;
    all.problem = problem_;
    return all;
  }

  bool has_seen_any() const { return last_ms_ != 0; }

 private:
  // False if the file is gone.
  bool Read(const std::string& path, const SegmentName& name) {
    first_ms_ = std::min(first_ms_, name.id.start_ms);
    last_ms_ = std::max({last_ms_, name.id.start_ms, name.mark.value_or(0)});
    if (name.id.start_ms > to_ns_ / kNsPerMs + kSlackMs || other_runs_.contains(name.id.run) ||
        (name.mark && *name.mark + kSlackMs < from_ns_ / kNsPerMs)) {
      return true;
    }
    Result<Recording> segment = ReadSegment(path);
    if (!segment && access(path.c_str(), F_OK) != 0 && errno == ENOENT) return false;
    // One that has just been opened is empty.
    if (!segment && (name.mark || segment.error().error_number != 0))
      problem_ = segment.error().message;
    if (!segment) return true;
    if (segment->integrity == Integrity::kDamaged) problem_ = segment->problem;
    const recording::LabelSet& labels = segment->processes[0].labels;
    if (!query_.Accepts(labels)) {
      other_runs_.insert(name.id.run);
      NoteOther(labels);
    } else if (CutToRange(*segment)) {
      joiner_.Add(*segment, name);
    }
    return true;
  }

  bool CutToRange(Recording& segment) const {
    // The filter's offsets are from the start.
    const uint64_t start_ns = std::exchange(segment.settings.start_ns, 0);
    analysis::ApplyFilter({.from_ns = query_.from_ns, .to_ns = query_.to_ns}, segment);
    segment.settings.start_ns = start_ns;
    return (start_ns < to_ns_ && segment.end_ns > from_ns_) || !segment.samples.empty() ||
           !segment.allocations.empty() || !segment.events.empty();
  }

  void NoteOther(const recording::LabelSet& labels) {
    constexpr size_t kMostHints = 8;
    for (const Condition& condition : query_.where) {
      if (others_.size() == kMostHints) return;
      others_.insert(
          fmt::format("{}={}", condition.key, recording::LabelOf(labels, condition.key)));
    }
  }

  std::string Hint() const {
    if (!others_.empty()) return fmt::format("it has {}", fmt::join(others_, ", "));
    return fmt::format("it reaches from {} to {}", SpellTime(first_ms_ * kNsPerMs),
                       SpellTime(last_ms_ * kNsPerMs));
  }

  const Query& query_;
  uint64_t from_ns_;
  uint64_t to_ns_;
  Joiner joiner_;
  std::set<uint64_t> other_runs_;  // A run's labels never change.
  std::set<std::string> others_;
  uint64_t first_ms_ = UINT64_MAX;
  uint64_t last_ms_ = 0;
  std::string problem_;
};

}  // namespace

Result<Recording> ReadFolder(const std::string& root, const Query& query) {
  if (access(root.c_str(), R_OK | X_OK) != 0) return FailErrno("cannot read {}", root);
  const std::vector<std::string> services = ListServiceFolders(root);
  std::vector<std::string> folders{root};
  for (const std::string& name : services) {
    if (query.service && name != FolderOfService(*query.service)) continue;
    folders.push_back(fmt::format("{}/{}", root, name));
  }
  FolderReader reader(query);
  for (const std::string& folder : folders) {
    if (access(folder.c_str(), R_OK | X_OK) != 0 && errno != ENOENT)
      return FailErrno("cannot read {}", folder);
    if (reader.Read(folder)) continue;
    return Fail(
        "that much of {} needs over {} MB of memory: choose less with --service, --from and --to",
        root, recording::kMemoryLimit >> 20);
  }
  if (reader.has_seen_any()) return reader.Finish(root);
  if (query.service && folders.size() == 1 && !services.empty()) {
    return Fail("{} has no service '{}', only {}", root, *query.service, fmt::join(services, ", "));
  }
  return Fail(
      "{} is a directory, and has nothing from `hotwick daemon`: give a recording, or a daemon's "
      "folder",
      root);
}

}  // namespace hotwick::store
