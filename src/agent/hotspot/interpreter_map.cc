#include "agent/hotspot/interpreter_map.h"

#include <algorithm>
#include <span>
#include <string_view>

namespace hotwick::hotspot {
namespace {

bool IsMethodEntry(const unwind::Memory& process, uintptr_t description) {
  constexpr std::string_view kPrefix = "method entry point";
  std::array<char, kPrefix.size()> text;
  return process.Read(description, text.data(), text.size()) &&
         std::string_view(text.data(), text.size()) == kPrefix;
}

}  // namespace

void InterpreterMap::Read(const Layout::Interpreter& layout, const CodeCache& code,
                          const unwind::Memory& process) {
  const uintptr_t queue = process.Load(layout.queue).value_or(0);
  const uintptr_t start = process.Load(queue + layout.queue_buffer).value_or(0);
  const uintptr_t end = start + process.Load<uint32_t>(queue + layout.queue_end).value_or(0);
  if (!code.Contains(start) || !code.Contains(end - 1)) return;
  start_ = start;
  end_ = end;
  count_ = 0;
  for (uintptr_t codelet = start; codelet < end;) {
    const uintptr_t next = codelet + code.Get<uint32_t>(codelet + layout.codelet_size);
    if (next == codelet || next > end) break;
    if (IsMethodEntry(process, code.Get(codelet + layout.codelet_description))) {
      AddEntry(code, {codelet, next});
    }
    AddExits(code, {codelet, next});
    codelet = next;
  }
}

void InterpreterMap::Add(Stretch stretch) {
  const bool overlaps = count_ > 0 && stretch.range.start < stretches_[count_ - 1].range.end;
  if (!overlaps && count_ < stretches_.size()) stretches_[count_++] = stretch;
}

std::optional<InterpreterMap::Stretch> InterpreterMap::FramelessAt(uintptr_t pc) const {
  const std::span stretches(stretches_.data(), count_);
  const auto found = std::ranges::partition_point(
      stretches, [&](const Stretch& stretch) { return stretch.range.end <= pc; });
  if (found == stretches.end() || pc < found->range.start) return std::nullopt;
  return *found;
}

}  // namespace hotwick::hotspot
