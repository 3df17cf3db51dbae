#include "agent/signal/labels.h"

#include <algorithm>
#include <cstring>

namespace hotwick::agent {

constinit LabelState g_labels;

namespace {

constexpr size_t kWord = sizeof(uintptr_t);
// In a lane, the spare byte of a sample's record counts the words of its labels.
static_assert(wire::kMaxLabelTextBytes == UINT8_MAX * kWord);

uintptr_t Load(KernelRoute memory, uintptr_t address) {
  uintptr_t word = 0;
  return memory.Read(address, &word, kWord) ? word : 0;
}

}  // namespace

void LabelText::Add(uintptr_t address) {
  // The lane has the room, which a thread's stack may lack.
  auto& thread = *reinterpret_cast<wire::ThreadLabels*>(text_ + wire::kMaxLabelTextBytes);
  if (address == 0 || !memory_.Read(address, &thread, sizeof(thread)) ||
      thread.magic != wire::ThreadLabels::kMagic) {
    return;
  }
  if ((thread.valid & wire::ThreadLabels::kSpanBit) != 0) {
    Append({}, {thread.span.data(), thread.span.size()});
  }
  for (size_t index = 0; index < wire::kMaxLabels; ++index) {
    const wire::ThreadLabels::Label& label = thread.labels[index];
    if ((thread.valid >> index & 1) == 0 || label.key_size == 0) continue;
    Append({label.key.data(), std::min<size_t>(label.key_size, label.key.size())},
           {label.value.data(), std::min<size_t>(label.value_size, label.value.size())});
  }
}

void LabelText::Append(std::string_view key, std::string_view value) {
  if (size_ + 2 + key.size() + value.size() > wire::kMaxLabelTextBytes) {
    ++g_labels.lost_samples;
    return;
  }
  char* out = text_ + size_;
  *out++ = static_cast<char>(key.size());
  *out++ = static_cast<char>(value.size());
  size_ = std::copy(value.begin(), value.end(), std::copy(key.begin(), key.end(), out)) - text_;
}

void AddLabels(RawSample& sample, uintptr_t thread_pointer) {
  // Acquire: each pairs with the store that publishes what it reads.
  const uint32_t hubs = g_labels.hub_count.load(std::memory_order_acquire);
  const LabelHook hook = g_labels.hook.load(std::memory_order_acquire);
  if ((hubs == 0 && hook == nullptr) || thread_pointer == 0) return;
  char* room = reinterpret_cast<char*>(&sample) + sample.size();
  LabelText text(g_labels.memory.load(std::memory_order_relaxed), room);
  if (hook != nullptr) hook(thread_pointer, text);
  for (const KnownHub& hub : std::span(g_labels.hubs.data(), hubs)) {
    const uintptr_t value = hub.slot == 0 ? 0 : Load(text.memory(), thread_pointer + hub.slot);
    const bool is_table = hub.inner_slot != KnownHub::kNoTable && value != 0;
    text.Add(is_table ? Load(text.memory(), value + hub.inner_slot) : value);
  }
  const size_t words = (text.size() + kWord - 1) / kWord;
  std::memset(room + text.size(), 0, words * kWord - text.size());
  sample.record.label_words = static_cast<uint8_t>(words);
  sample.event_bytes += static_cast<uint32_t>(words * kWord);
}

std::string_view LabelsOf(const RawSample& sample) {
  const size_t bytes = sample.record.label_words * kWord;
  return {reinterpret_cast<const char*>(&sample) + sample.size() - bytes, bytes};
}

}  // namespace hotwick::agent
