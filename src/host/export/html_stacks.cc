#include "host/export/html_stacks.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "host/export/html_bins.h"
#include "host/recording/pair_map.h"

namespace hotwick::exports {
namespace {

using html::NumberWriter;
using recording::CpuSample;
using recording::kNoStack;
using recording::PairMap;
using recording::Recording;

constexpr uint64_t kMomentTickNs = 1'000'000;
constexpr uint64_t kSpanTickNs = 1'000;
constexpr uint32_t kMostSlices = 1024;
// Slices may double the cells, and add this many more.
constexpr size_t kSpareCells = 100'000;

uint32_t Size(const auto& items) { return static_cast<uint32_t>(items.size()); }

// Writes the sampled part of the recording's prefix tree, once for each process.
class TreeWriter {
 public:
  TreeWriter(const Recording& recording, const HtmlTables& tables, NumberWriter& numbers)
      : recording_(recording),
        tables_(tables),
        numbers_(numbers),
        links_(recording.stacks.size()),
        is_sampled_(recording.stacks.size()) {}

  // Returns the number that each of `stacks` has in the page.
  std::vector<uint32_t> Write(uint32_t process, const std::vector<uint32_t>& stacks) {
    uint32_t first_root = kNoStack;
    for (const uint32_t stack : stacks) Link(stack, first_root);
    if (!tables_.frame_of_process.empty()) chain_ = {tables_.frame_of_process[process]};
    PairMap numbered;
    std::vector<std::pair<uint32_t, uint32_t>> pending = {{first_root, Size(chain_) + 1}};
    while (!pending.empty()) {
      const auto [stack, depth] = pending.back();
      pending.pop_back();
      if (stack == kNoStack) continue;
      const Links links = std::exchange(links_[stack], {});
      if (links.next_sibling != kNoStack) {
        // It lies far away, and is due once this chain ends.
        __builtin_prefetch(&links_[links.next_sibling]);
        __builtin_prefetch(&recording_.stacks[links.next_sibling]);
        pending.emplace_back(links.next_sibling, depth);
      }
      pending.emplace_back(links.first_child, depth + 1);
      chain_.push_back(tables_.frame_of_recorded[recording_.stacks[stack].frame]);
      if (!is_sampled_[stack]) continue;
      is_sampled_[stack] = false;
      numbered.Insert(stack, 0, stack_count_++);
      WriteChain(depth);
    }
    std::vector<uint32_t> numbers;
    numbers.reserve(stacks.size());
    for (const uint32_t stack : stacks) numbers.push_back(numbered.Insert(stack, 0, 0).first);
    return numbers;
  }

  size_t node_count() const { return node_count_; }

 private:
  static constexpr uint32_t kUnlinked = kNoStack - 1;

  struct Links {
    uint32_t first_child = kNoStack;
    uint32_t next_sibling = kUnlinked;
  };

  void Link(uint32_t stack, uint32_t& first_root) {
    is_sampled_[stack] = true;
    while (stack != kNoStack && links_[stack].next_sibling == kUnlinked) {
      const uint32_t parent = recording_.stacks[stack].parent;
      uint32_t& first = parent == kNoStack ? first_root : links_[parent].first_child;
      links_[stack].next_sibling = std::exchange(first, stack);
      stack = parent;
    }
  }

  // Every leaf is sampled, so in preorder the frames since the last stack form a single chain.
  void WriteChain(uint32_t depth) {
    numbers_.Add(depth - chain_.size());
    numbers_.Add(chain_.size());
    for (const uint32_t frame : chain_) numbers_.Add(frame);
    node_count_ += chain_.size();
    chain_.clear();
  }

  const Recording& recording_;
  const HtmlTables& tables_;
  NumberWriter& numbers_;
  std::vector<Links> links_;
  std::vector<bool> is_sampled_;
  std::vector<uint32_t> chain_;
  uint32_t stack_count_ = 0;
  size_t node_count_ = 0;
};

// The page's number for the stack of each sample.
class StackNumbers {
 public:
  StackNumbers(const Recording& recording, std::span<const CpuSample> samples, TreeWriter& tree)
      : threads_(recording.threads), by_process_(recording.processes.size()) {
    for (const CpuSample& sample : samples) {
      const uint32_t process = threads_[sample.thread].process;
      std::vector<uint32_t>& stacks = by_process_[process];
      if (places_.Insert(process, sample.stack, Size(stacks)).second)
        stacks.push_back(sample.stack);
    }
    for (uint32_t process = 0; process < by_process_.size(); ++process) {
      std::vector<uint32_t>& stacks = by_process_[process];
      if (!stacks.empty()) stacks = tree.Write(process, stacks);
    }
  }

  uint32_t Of(const CpuSample& sample) {
    const uint32_t process = threads_[sample.thread].process;
    return by_process_[process][places_.Insert(process, sample.stack, 0).first];
  }

 private:
  const std::vector<recording::Thread>& threads_;
  std::vector<std::vector<uint32_t>> by_process_;
  PairMap places_;
};

struct Cell {
  uint64_t tick = 0;
  uint32_t stack = 0;
  uint32_t thread = 0;
  uint32_t tag = 0;
  uint64_t samples = 0;
  uint32_t labels = 0;
};

Cell CellOf(const HtmlSamples& event, size_t index, StackNumbers& stacks) {
  const CpuSample& sample = event.samples[index];
  return {0,
          stacks.Of(sample),
          sample.thread,
          event.tags.empty() ? 0 : event.tags[index],
          sample.weight,
          sample.labels};
}

// None if there would be more than `most`.
std::optional<std::vector<Cell>> SumBySlice(const HtmlSamples& event, StackNumbers& stacks,
                                            const html::Bins& slices, size_t most) {
  std::vector<Cell> cells;
  PairMap owner_ids;
  PairMap group_ids;
  PairMap cell_ids;
  uint32_t owners = 0;
  uint32_t groups = 0;
  for (size_t index = 0; index < event.samples.size(); ++index) {
    const Cell whole = CellOf(event, index, stacks);
    const auto [owner, is_new_owner] = owner_ids.Insert(whole.thread, whole.labels, owners);
    if (is_new_owner) ++owners;
    const auto [group, is_new_group] = group_ids.Insert(whole.stack, owner, groups);
    if (is_new_group) ++groups;
    const auto add = [&, of = group](uint32_t slice, uint64_t part) {
      const auto [id, added] = cell_ids.Insert(of, whole.tag * kMostSlices + slice, Size(cells));
      if (added) cells.push_back({slice, whole.stack, whole.thread, whole.tag, 0, whole.labels});
      cells[id].samples += part;
    };
    slices.Spread(event.samples[index].time_ns,
                  event.durations_ns.empty() ? 0 : event.durations_ns[index], whole.samples, add);
    if (cells.size() > most) return std::nullopt;
  }
  std::ranges::stable_sort(cells, {}, &Cell::tick);
  return cells;
}

class CellWriter {
 public:
  CellWriter(const HtmlSamples& event, NumberWriter& numbers)
      : event_(event),
        numbers_(numbers),
        has_labels_(std::ranges::any_of(event.samples, &CpuSample::labels)) {}

  // Each returns the members of `Stacks` that describe the cells.
  std::string WriteEach(StackNumbers& stacks, uint64_t from_ns) {
    const bool lasts = !event_.durations_ns.empty();
    const uint64_t tick_ns = lasts ? kSpanTickNs : kMomentTickNs;
    for (size_t index = 0; index < event_.samples.size(); ++index) {
      Cell cell = CellOf(event_, index, stacks);
      cell.tick = (std::max(event_.samples[index].time_ns, from_ns) - from_ns) / tick_ns;
      Write(cell);
      if (lasts) numbers_.Add(event_.durations_ns[index]);
    }
    return Describe(event_.samples.size(), tick_ns, lasts ? "spans" : "moments");
  }

  std::string WriteSums(StackNumbers& stacks, analysis::TimeRange range) {
    const html::Bins one(range, 1, kMomentTickNs);
    const auto whole = SumBySlice(event_, stacks, one, SIZE_MAX);
    const size_t most = 2 * (whole ? whole->size() : 0) + kSpareCells;
    for (uint32_t count = kMostSlices;; count /= 2) {
      const html::Bins slices(range, count, kMomentTickNs);
      const auto cells = SumBySlice(event_, stacks, slices, most);
      if (!cells) continue;
      for (const Cell& cell : *cells) Write(cell);
      return Describe(cells->size(), slices.bin_ns(), "slices");
    }
  }

 private:
  void Write(const Cell& cell) {
    numbers_.Add(std::max(cell.tick, last_tick_) - last_tick_);
    last_tick_ = std::max(cell.tick, last_tick_);
    numbers_.Add(cell.stack);
    numbers_.Add(cell.thread);
    numbers_.Add(cell.samples);
    if (!event_.tags.empty()) numbers_.Add(cell.tag);
    if (has_labels_) numbers_.Add(cell.labels);
  }

  std::string Describe(size_t count, uint64_t tick_ns, std::string_view timing) const {
    return fmt::format(R"("cellCount":{},"tickNs":{},"timing":"{}","hasTags":{},"hasLabels":{})",
                       count, tick_ns, timing, !event_.tags.empty(), has_labels_);
  }

  const HtmlSamples& event_;
  NumberWriter& numbers_;
  bool has_labels_;
  uint64_t last_tick_ = 0;
};

}  // namespace

void WriteHtmlStacks(const Recording& recording, const HtmlTables& tables, const HtmlSamples& event,
                     analysis::TimeRange range, const html::Sink& sink) {
  NumberWriter numbers(sink);
  sink(R"({"tree":")");
  TreeWriter tree(recording, tables, numbers);
  StackNumbers stacks(recording, event.samples, tree);
  numbers.Finish();
  sink(R"(","cells":")");
  CellWriter cells(event, numbers);
  const std::string described = event.samples.size() <= event.most_exact
                                    ? cells.WriteEach(stacks, range.from_ns)
                                    : cells.WriteSums(stacks, range);
  numbers.Finish();
  sink(fmt::format(R"(","nodeCount":{},{}}})", tree.node_count(), described));
}

}  // namespace hotwick::exports
