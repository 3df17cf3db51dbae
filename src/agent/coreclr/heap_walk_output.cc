#include "agent/coreclr/heap_walk_output.h"

#include <utility>

#include "agent/core/shortfalls.h"
#include "base/text.h"
#include "wire/messages.h"
#include "wire/records.h"

namespace hotwick::agent::coreclr {

void WalkOutput::Flush() {
  stream_.Write(wire::ChunkType::kClrObjects, {records_.data(), std::exchange(used_, 0)});
}

void WalkOutput::AddRoot(uintptr_t object, uint32_t label, wire::ClrHolder holder) {
  stream_.Write(wire::ChunkType::kClrHolds, wire::BytesOf(wire::ClrHold{0, object, label, holder}));
}

void WalkOutput::AddReferenceFrom(uintptr_t from, uintptr_t to, uint32_t label) {
  stream_.Write(wire::ChunkType::kClrHolds,
                wire::BytesOf(wire::ClrHold{from, to, label, wire::ClrHolder::kObject}));
}

void WalkOutput::AddFollowed(uint64_t object, uintptr_t address) {
  stream_.Write(wire::ChunkType::kFollowed, wire::BytesOf(wire::FollowedKey{object, address}));
}

uint32_t WalkOutput::NewLabels(uint32_t count) {
  if (count > wire::kMaxClrLabels - next_label_) {
    ReportShortfall(Shortfall::kHeapPaths);
    return 0;
  }
  return std::exchange(next_label_, next_label_ + count);
}

uint32_t WalkOutput::NewLabel(std::string_view name) {
  const uint32_t label = NewLabels(1);
  NameLabel(label, name);
  return label;
}

void WalkOutput::WriteName(uint32_t number, bool is_type, std::string_view name) {
  if (number == 0 || name.empty()) return;
  name = base::Head(name, wire::kMaxNameBytes);
  const wire::ClrName header{number, static_cast<uint16_t>(is_type),
                             static_cast<uint16_t>(name.size())};
  base::Text<sizeof(header) + wire::kMaxNameBytes> part;
  part.Append(wire::BytesOf(header)).Append(name);
  stream_.Write(wire::ChunkType::kClrNames, part.view());
}

}  // namespace hotwick::agent::coreclr
