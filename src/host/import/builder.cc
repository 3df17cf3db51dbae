#include "host/import/builder.h"

#include <algorithm>

#include "host/os/paths.h"
#include "host/recording/untimed.h"

namespace hotwick::imports {
namespace {

using recording::FrameKind;
using recording::Integrity;
using recording::kNoStack;

constexpr uint64_t kMaxTotal = uint64_t{1} << 53;  // The page adds in doubles.
constexpr size_t kMaxEntries = 50'000'000;         // Of nodes and events together.
constexpr size_t kMaxNames = 5'000'000;            // Of frames, threads and processes together.
constexpr size_t kMaxNameBytes = size_t{1} << 30;

// Its samples and events are in time order.
void SetTimes(recording::Recording& all) {
  uint64_t first_ns = UINT64_MAX;
  const auto cover = [&](const auto& items) {
    if (items.empty()) return;
    first_ns = std::min(first_ns, items.front().time_ns);
    all.end_ns = std::max(all.end_ns, items.back().time_ns);
  };
  cover(all.samples);
  cover(all.allocations);
  cover(all.events);
  uint64_t& start_ns = all.settings.start_ns;
  if (first_ns != UINT64_MAX && (start_ns == 0 || first_ns < start_ns)) start_ns = first_ns;
  all.end_ns = std::max(all.end_ns, start_ns);
}

}  // namespace

recording::Frame FrameNamed(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  recording::Frame frame{.name = std::string(name),
                         .unnamed = name == recording::kUnknownFrame || has("+0x")};
  if (name == recording::kKernelFrame || name.ends_with("_[k]")) {
    frame.kind = FrameKind::kKernel;
  } else if (name.starts_with('[') && name.ends_with(']')) {
    frame.kind = FrameKind::kMarker;
  } else if (frame.unnamed || !has(".") || has("::") || name.ends_with(".so") || has(".so.")) {
    frame.kind = FrameKind::kNative;
  }
  return frame;
}

recording::Frame UnnamedFrame(std::string_view path, uint64_t offset) {
  return {.name = fmt::format("{}+{:#x}", os::FileName(path), offset),
          .kind = FrameKind::kNative,
          .unnamed = true,
          .module = std::string(path),
          .offset = offset};
}

std::string AtByte(size_t offset) { return fmt::format("byte {}", offset); }

void Builder::ExtendTo(uint64_t end_ns) { recording_.end_ns = std::max(recording_.end_ns, end_ns); }

uint32_t Builder::AddProcess(recording::Process process) {
  if (process.trigger.empty()) process.trigger = recording::kImportedTrigger;
  recording_.processes.push_back(std::move(process));
  return static_cast<uint32_t>(recording_.processes.size() - 1);
}

uint32_t Builder::AddThread(const recording::Thread& thread) {
  const size_t known = recording_.threads.size();
  const uint32_t index = tables_.AddThread(thread);
  if (index == known) name_bytes_ += 2 * thread.name.size();
  return index;
}

uint32_t Builder::AddFrame(const recording::Frame& frame) {
  const size_t known = recording_.frames.size();
  const uint32_t index = tables_.AddFrame(frame);
  if (index == known) {
    name_bytes_ +=
        frame.name.size() + frame.source_file.size() + frame.module.size() + frame.build_id.size();
  }
  return index;
}

uint32_t Builder::AddMarker(std::string_view name) {
  return AddFrame(
      {.name = std::string(name),
       .kind = name == recording::kKernelFrame ? FrameKind::kKernel : FrameKind::kMarker,
       .unnamed = name == recording::kUnknownFrame});
}

uint32_t Builder::AddType(std::string_view name) {
  return AddFrame({.name = std::string(name), .kind = FrameKind::kType});
}

bool Builder::Count(uint64_t weight, uint64_t& total) {
  too_heavy_ = too_heavy_ || weight > kMaxTotal - total;
  if (too_heavy_) return false;
  total += weight;
  return weight != 0;
}

uint32_t Builder::OrUnknown(uint32_t stack) {
  return stack == kNoStack ? AddCall(kNoStack, AddMarker(recording::kUnknownFrame)) : stack;
}

void Builder::Add(recording::CpuSample sample) {
  if (!Count(sample.weight, sample_weight_)) return;
  sample.stack = OrUnknown(sample.stack);
  recording_.samples.push_back(sample);
}

void Builder::Add(recording::Allocation allocation) {
  if (!Count(allocation.weight, allocation_weight_)) return;
  allocation.stack = OrUnknown(allocation.stack);
  recording_.allocations.push_back(allocation);
}

void Builder::Add(recording::TimedEvent event, const recording::EventTexts& texts) {
  if (!Count(event.weight, event_weight_)) return;
  if (wire::AlwaysHasStack(event.kind)) event.stack = OrUnknown(event.stack);
  event.duration_ns = std::min(event.duration_ns, kMaxTotal);
  for (size_t slot = 0; slot < texts.size(); ++slot) {
    event.texts[slot] =
        tables_.AddText(texts[slot].substr(0, recording::format::kMaxEventTextSize));
  }
  recording_.events.push_back(event);
}

void Builder::MarkCut(std::string_view place) {
  if (recording_.integrity != Integrity::kComplete) return;
  recording_.integrity = Integrity::kCut;
  recording_.problem = fmt::format("{} is cut short at {}", name_, place);
}

void Builder::MarkDamaged(std::string_view place, std::string_view what) {
  if (recording_.integrity == Integrity::kDamaged) return;
  recording_.integrity = Integrity::kDamaged;
  recording_.problem = fmt::format("{} is damaged at {}: {}", name_, place, what);
}

bool Builder::empty() const {
  return recording_.samples.empty() && recording_.allocations.empty() && recording_.events.empty();
}

bool Builder::full() const {
  const recording::Recording& all = recording_;
  return too_heavy_ || name_bytes_ + tables_.text_memory() > kMaxNameBytes ||
         all.frames.size() + all.threads.size() + all.processes.size() > kMaxNames ||
         all.stacks.size() + all.samples.size() + all.allocations.size() + all.events.size() >
             kMaxEntries;
}

Error Builder::OverLimit(std::string_view place) const {
  return Fail(
      "{} is over a limit at {}: the counts may add up to 2^53, with 5 million names in 1 GB, "
      "and 50 million distinct calls and events",
      name_, place);
}

Result<recording::Recording> Builder::Finish() {
  if (full()) return OverLimit("its end");
  if (recording_.integrity != Integrity::kComplete && empty()) {
    return Fail("{}, and has nothing to read before that: copy or record it again",
                recording_.problem);
  }
  recording::Recording all = tables_.Finish();
  SetTimes(all);
  return all;
}

}  // namespace hotwick::imports
