#include "host/import/pprof/events.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/recording/untimed.h"

namespace hotwick::imports::pprof {
namespace {

using recording::EventGroup;
using recording::EventKind;
using recording::kMostPieces;  // Of each event, besides one for each sum.
using recording::SplitSum;
using recording::TimedEvent;

constexpr std::string_view kUnknownType = "[unknown type]";
constexpr uint64_t kFinestIntervalNs = 1'000;

double TotalOf(std::span<const Sum> sums, uint64_t Sum::*value) {
  double total = 0;
  for (const Sum& sum : sums) total += static_cast<double>(sum.*value);
  return total;
}

// Where the times are no multiples of the period, or of anything else, it is a sample's mean.
uint64_t IntervalOf(std::span<const Sum> sums, const Columns& columns) {
  constexpr uint64_t kLongestNs = UINT32_MAX;
  if (!columns.cpu_ns && !columns.wall_ns) return 0;
  uint64_t divisor_ns = 0;
  for (const Sum& sum : sums) divisor_ns = std::gcd(std::gcd(sum.cpu_ns, sum.wall_ns), divisor_ns);
  const uint64_t period_ns = columns.period_ns;
  if (period_ns > 1 && period_ns <= kLongestNs && divisor_ns % period_ns == 0) return period_ns;
  if (divisor_ns > kFinestIntervalNs && divisor_ns <= kLongestNs) return divisor_ns;
  const double time_ns = TotalOf(sums, columns.cpu_ns ? &Sum::cpu_ns : &Sum::wall_ns);
  const double samples =
      std::max({TotalOf(sums, &Sum::samples), static_cast<double>(sums.size()), 1.0});
  return static_cast<uint64_t>(
      std::clamp<double>(std::round(time_ns / samples), kFinestIntervalNs, kLongestNs));
}

class Writer {
 public:
  Writer(std::span<const Sum> sums, bool leaf_is_type, Builder& builder)
      : sums_(sums),
        leaf_is_type_(leaf_is_type),
        builder_(builder),
        start_ns_(builder.settings().start_ns) {}

  // What rounding leaves over is carried to the next, so the total stays true.
  template <typename Add>
  void ForEachInterval(uint64_t Sum::*time_ns, const Add& add) {
    const uint64_t interval_ns = builder_.settings().interval_ns;
    const double kept = std::min(1.0, kMostPieces * static_cast<double>(interval_ns) /
                                          std::max(TotalOf(sums_, time_ns), 1.0));
    uint64_t carried_ns = interval_ns / 2;
    for (const Sum& sum : sums_) {
      carried_ns += sum.*time_ns;
      const uint64_t weight = carried_ns / interval_ns;
      carried_ns %= interval_ns;
      SplitSum(weight, static_cast<double>(weight) * kept, [&](uint64_t part) { add(sum, part); });
    }
  }

  void AddCpu() {
    ForEachInterval(&Sum::cpu_ns, [&](const Sum& sum, uint64_t weight) {
      builder_.Add(recording::CpuSample{start_ns_, sum.thread, sum.stack, weight, sum.labels});
    });
  }

  void AddWall() {
    ForEachInterval(&Sum::wall_ns, [&](const Sum& sum, uint64_t weight) {
      const uint64_t duration_ns = weight * builder_.settings().interval_ns;
      builder_.Add(EventOf(sum, EventKind::kWall, duration_ns, weight, sum.stack),
                   {sum.state.empty() ? "unknown" : sum.state});
    });
  }

  void AddOther() {
    for (const Sum& sum : sums_) {
      builder_.Add(recording::CpuSample{start_ns_, sum.thread, sum.stack, sum.other, sum.labels});
    }
  }

  // A wait of the mean length stands for all.
  void AddWaits() {
    for (const Sum& sum : sums_) {
      const uint64_t mean_ns = sum.waited_ns / std::max<uint64_t>(sum.waits, 1);
      builder_.Add(EventOf(sum, EventKind::kLock, mean_ns, sum.waited_ns, sum.stack), {sum.lock});
    }
  }

  void AddExceptions() {
    for (const Sum& sum : sums_) {
      if (sum.exceptions == 0) continue;
      const uint32_t stack = WithType(sum.stack);
      const recording::Recording& all = builder_.recording();
      builder_.Add(EventOf(sum, EventKind::kException, 0, sum.exceptions, stack),
                   {all.frames[all.stacks[stack].frame].name});
    }
  }

  void AddHeap() {
    const double total =
        std::max({TotalOf(sums_, &Sum::allocated_bytes), TotalOf(sums_, &Sum::live_bytes), 1.0});
    least_piece_ = std::max(static_cast<double>(builder_.settings().alloc_interval_bytes),
                            total / kMostPieces);
    for (const Sum& sum : sums_) {
      const uint64_t bytes = std::max(sum.allocated_bytes, sum.live_bytes);
      if (bytes == 0) continue;
      const uint64_t objects = sum.allocated_bytes != 0 ? sum.allocated_objects : sum.live_objects;
      recording::Allocation allocation{start_ns_, sum.thread, WithType(sum.stack),
                                       objects == 0 ? 0 : (bytes + objects / 2) / objects};
      allocation.labels = sum.labels;
      AddObjects(allocation, bytes - sum.live_bytes);
      allocation.fate = recording::Fate::kAlive;
      allocation.survived = 1;
      AddObjects(allocation, sum.live_bytes);
    }
  }

 private:
  TimedEvent EventOf(const Sum& sum, EventKind kind, uint64_t duration_ns, uint64_t weight,
                     uint32_t stack) const {
    TimedEvent event{kind, start_ns_, duration_ns, weight, sum.thread, stack};
    event.labels = sum.labels;
    return event;
  }

  void AddObjects(recording::Allocation allocation, uint64_t bytes) {
    const double piece = std::max(least_piece_, static_cast<double>(allocation.size));
    SplitSum(bytes, std::round(static_cast<double>(bytes) / piece), [&](uint64_t part) {
      allocation.weight = part;
      if (allocation.fate == recording::Fate::kAlive) allocation.object = ++objects_;
      builder_.Add(allocation);
    });
  }

  uint32_t WithType(uint32_t stack) {
    stack = builder_.OrUnknown(stack);
    if (!leaf_is_type_) return builder_.AddCall(stack, builder_.AddType(kUnknownType));
    const auto [parent, frame] = builder_.recording().stacks[stack];
    const std::string type = builder_.recording().frames[frame].name;
    return type == recording::kDroppedFrame ? stack
                                            : builder_.AddCall(parent, builder_.AddType(type));
  }

  std::span<const Sum> sums_;
  bool leaf_is_type_;
  Builder& builder_;
  uint64_t start_ns_;
  double least_piece_ = 1;  // The bytes that an allocation stands for.
  uint64_t objects_ = 0;
};

}  // namespace

void AddEvents(std::span<const Sum> sums, const Columns& columns, bool leaf_is_type,
               Builder& builder) {
  recording::Settings& settings = builder.settings();
  settings.cpu = columns.cpu_ns || columns.other;
  settings.interval_ns = IntervalOf(sums, columns);
  settings.live = TotalOf(sums, &Sum::live_bytes) != 0;
  if (columns.wall_ns) settings.groups.Add(EventGroup::kWall);
  if (columns.waited_ns) settings.groups.Add(EventGroup::kLocks);
  if (columns.exceptions) settings.groups.Add(EventGroup::kExceptions);
  if (columns.allocated_bytes || columns.live_bytes) {
    settings.alloc_interval_bytes =
        std::clamp<uint64_t>(columns.period_bytes, 1, recording::format::kMaxBytes);
  }
  Writer writer(sums, leaf_is_type, builder);
  if (columns.cpu_ns) writer.AddCpu();
  if (columns.wall_ns) writer.AddWall();
  writer.AddOther();
  writer.AddWaits();
  writer.AddExceptions();
  writer.AddHeap();
}

}  // namespace hotwick::imports::pprof
