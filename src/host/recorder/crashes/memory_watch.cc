#include "host/recorder/crashes/memory_watch.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "host/recorder/cgroups.h"
#include "host/recorder/kept_file.h"

namespace hotwick::recorder {
namespace {

constexpr uint64_t kPeriodNs = 200 * base::kNsPerMs;
constexpr uint64_t kHurriedPeriodNs = 50 * base::kNsPerMs;
// A limit can be changed under a running process.
constexpr uint64_t kFindPeriodNs = 5 * base::kNsPerSecond;
// Growth is quick if it would add as much again within this time.
constexpr uint64_t kQuickNs = 10 * base::kNsPerSecond;

const MemoryReading& Higher(const MemoryReading& first, const MemoryReading& second) {
  return second.rss_bytes > first.rss_bytes ? second : first;
}

}  // namespace

void MemoryCurve::Add(const MemoryReading& reading) {
  recent_.push_back(reading);
  if (recent_.size() <= kRoom) return;
  const MemoryReading oldest = recent_.front();
  recent_.pop_front();
  if (in_last_run_ < run_length_) {
    ++in_last_run_;
    old_.back() = Higher(old_.back(), oldest);
    return;
  }
  if (old_.size() == kRoom) {
    for (size_t run = 0; run < kRoom / 2; ++run)
      old_[run] = Higher(old_[2 * run], old_[2 * run + 1]);
    old_.resize(kRoom / 2);
    run_length_ *= 2;
  }
  old_.push_back(oldest);
  in_last_run_ = 1;
}

std::vector<MemoryReading> MemoryCurve::readings() const {
  std::vector<MemoryReading> all = old_;
  all.insert(all.end(), recent_.begin(), recent_.end());
  return all;
}

MemoryWatch::MemoryWatch(pid_t pid, uint64_t now_ns, std::string root)
    : pid_(pid),
      root_(std::move(root)),
      statm_(KeepFile(fmt::format("{}/proc/{}/statm", root_, pid))),
      membership_file_(KeepFile(fmt::format("{}/proc/{}/cgroup", root_, pid))) {
  Read(now_ns);
}

void MemoryWatch::FindCgroup(uint64_t now_ns) {
  const std::string membership = TextNow(membership_file_);
  if (membership == membership_ && now_ns < find_due_ns_) return;
  MemoryCgroup found = MemoryCgroup::Find(pid_, root_);
  // A process that has begun to exit has given up its memory, and then seems to be in the root.
  if (NumberIn(TextNow(statm_)).value_or(0) == 0) return;
  if (found.folder() != cgroup_.folder()) outlived_kills_ = seen_kills_ = found.ReadOomKills();
  cgroup_ = std::move(found);
  membership_ = membership;
  find_due_ns_ = now_ns + kFindPeriodNs;
}

void MemoryWatch::Read(uint64_t now_ns) {
  FindCgroup(now_ns);
  outlived_kills_ = std::exchange(seen_kills_, cgroup_.ReadOomKills());
  const std::string sizes = TextNow(statm_);
  const uint64_t rss_bytes = NumberIn(sizes.substr(sizes.find(' ') + 1)).value_or(0) *
                             static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  if (rss_bytes != 0) curve_.Add({base::UnixNs(), rss_bytes, cgroup_.ReadUsedBytes()});
  const uint64_t quick_bytes =
      last_rss_bytes_ / (kQuickNs / (hurried_ ? kHurriedPeriodNs : kPeriodNs));
  hurried_ = seen_kills_ != outlived_kills_ || rss_bytes > last_rss_bytes_ + quick_bytes;
  last_rss_bytes_ = rss_bytes;
  due_ns_ = now_ns + (hurried_ ? kHurriedPeriodNs : kPeriodNs);
}

void MemoryWatch::Skip(uint64_t now_ns) {
  // Its cgroup may be gone by the time that it has died.
  seen_kills_ = std::max(seen_kills_, cgroup_.ReadOomKills());
  hurried_ = false;
  due_ns_ = now_ns + kPeriodNs;
}

std::optional<bool> MemoryWatch::MetOomKiller() const {
  const std::optional<uint64_t> kills = cgroup_.ReadOomKills();
  if (outlived_kills_ && std::max(kills, seen_kills_) > outlived_kills_) return true;
  return kills && outlived_kills_ ? std::optional(false) : std::nullopt;
}

}  // namespace hotwick::recorder
