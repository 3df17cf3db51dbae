#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/probe/model.h"
#include "host/recorder/flight/plan.h"
#include "host/recording/excerpt.h"
#include "host/recording/recent_blocks.h"

namespace hotwick::recorder {

// The pieces of a file, in order. They never change, so another thread may write them.
using Pieces = std::vector<std::shared_ptr<const std::string>>;

uint64_t SizeOf(const Pieces& pieces);

// The recent segments of a recording. Some figures are totals since its start, so it also keeps
// what they were as each segment began, and a file gets the difference. Times are Unix.
class Past {
 public:
  // `probe` may be null.
  Past(const KeepPlan& plan, const probe::Request* probe);

  void AddBlock(std::string_view block, uint64_t segment_start_ns, bool ends_segment);
  bool WantsNewSegment(uint64_t now_ns) const { return blocks_.WantsNewSegment(now_ns); }
  // What is older than the span at that time.
  void ForgetOld(uint64_t now_ns);

  void SetProcess(uint32_t index, const recording::Process& process);
  void SetCollections(uint32_t index, uint32_t collections);
  // `progress` lasts until the process has Ended.
  void SetProbe(uint32_t index, const probe::Progress& progress);
  // It may be called again, when more is heard of the process.
  void SetEnded(uint32_t index, uint64_t time_ns);

  // Of the segments that have ended. `why` is a save event, and goes to the newest process if its
  // own is gone. `notes` are for that process too.
  Result<Pieces> MakeFile(const recording::Settings& settings, uint64_t end_ns,
                          recording::Excerpt::Event why,
                          const std::vector<std::string>& notes) const;

 private:
  struct Followed {
    recording::Process process;
    uint32_t collections = 0;
    const probe::Progress* probe = nullptr;
    std::unique_ptr<probe::Progress> last_probe;  // What `probe` points to, in the end.
    std::optional<uint64_t> ended_ns;
  };
  struct Totals {
    uint64_t cpu_ns = 0;
    std::map<std::string, uint64_t> dropped;
    uint32_t collections = 0;
    std::map<size_t, probe::Site> sites;  // Those that have been called, by index.
  };
  using Baseline = std::map<uint32_t, Totals>;  // By process.

  void AddBaseline();
  void AddProbe(uint32_t index, const Followed& followed, const Totals& before,
                recording::Excerpt& excerpt) const;
  std::string DescribeKept(const recording::Settings& settings, uint64_t kept_ns) const;

  const KeepPlan& plan_;
  const probe::Request* probe_;
  recording::RecentBlocks blocks_;
  std::deque<Baseline> baselines_{1};  // One for each segment, and for the next.
  std::map<uint32_t, Followed> processes_;
};

}  // namespace hotwick::recorder
