#include "host/recording/event_records.h"

#include <array>
#include <utility>

#include "host/recording/crash_events.h"
#include "host/recording/fields.h"
#include "host/recording/format.h"
#include "host/recording/label_records.h"

namespace hotwick::recording {

namespace tag = format::events;

uint32_t TextTable::Add(std::string_view text) {
  if (text.empty()) return 0;
  const auto [entry, added] = indexes_.try_emplace(std::string(text), texts_.size());
  if (added) {
    texts_.emplace_back(text);
    memory_ += 2 * (sizeof(std::string) + text.size());
  }
  return entry->second;
}

void EventEncoder::Add(TimedEvent event, const EventTexts& texts) {
  event.texts = {};
  for (size_t slot = 0; slot < texts.size(); ++slot) {
    const bool is_long = event.kind == EventKind::kHit || IsDetails(event.kind, slot);
    const std::string_view text =
        texts[slot].substr(0, is_long ? format::kMaxHitTextSize : format::kMaxEventTextSize);
    if (text.empty()) continue;
    const auto [entry, added] =
        text_numbers_.try_emplace(std::string(text), text_numbers_.size() + 1);
    if (added) PutElement(text_records_, tag::kTexts, text);
    event.texts[slot] = entry->second;
  }
  events_.push_back(event);
}

std::string EventEncoder::TakeRecord() {
  std::array<std::string, tag::kEnd> columns;
  uint64_t last_ns = 0;
  for (const TimedEvent& event : std::exchange(events_, {})) {
    const uint64_t step = event.time_ns - std::exchange(last_ns, event.time_ns);
    PushVarint(columns[tag::kKinds], static_cast<uint64_t>(event.kind));
    PushVarint(columns[tag::kTimes], protozero::encode_zigzag64(static_cast<int64_t>(step)));
    PushVarint(columns[tag::kDurations], event.duration_ns);
    PushVarint(columns[tag::kWeights], event.weight);
    PushVarint(columns[tag::kThreads], event.thread);
    PushVarint(columns[tag::kStacks], event.stack);
    PushVarint(columns[tag::kLabels], event.labels);
    for (const uint32_t text : event.texts) PushVarint(columns[tag::kTextSlots], text);
    for (const uint64_t number : event.numbers) PushVarint(columns[tag::kNumberSlots], number + 1);
  }
  text_numbers_.clear();
  std::string record = std::exchange(text_records_, {});
  for (uint32_t column = tag::kKinds; column < tag::kLabels; ++column) {
    PutBytes(record, column, columns[column]);
  }
  PutLabelColumn(record, tag::kLabels, columns[tag::kLabels]);
  return record;
}

std::vector<TimedEvent> DecodeEvents(std::string_view record, TextTable& texts) {
  std::array<std::string_view, tag::kEnd> columns;
  std::vector<uint32_t> text_indexes = {0};
  ForEachField(record, [&](const Field& field) {
    if (field.tag == tag::kTexts) text_indexes.push_back(texts.Add(field.bytes));
    if (field.tag < tag::kEnd) columns[field.tag] = field.bytes;
  });
  const auto pop = [&](uint32_t column) { return Field{.number = PopVarint(columns[column])}; };
  std::vector<TimedEvent> events;
  for (uint64_t time_ns = 0; !columns[tag::kKinds].empty();) {
    const uint64_t kind = pop(tag::kKinds).number;
    time_ns += static_cast<uint64_t>(protozero::decode_zigzag64(pop(tag::kTimes).number));
    TimedEvent event{.time_ns = time_ns,
                     .duration_ns = pop(tag::kDurations).number,
                     .weight = pop(tag::kWeights).number,
                     .thread = pop(tag::kThreads).number32(),
                     .stack = pop(tag::kStacks).number32(),
                     .labels = PopLabels(columns[tag::kLabels])};
    for (uint32_t& text : event.texts) {
      const uint64_t number = pop(tag::kTextSlots).number;
      Require(number < text_indexes.size());
      text = text_indexes[number];
    }
    for (uint64_t& number : event.numbers) number = pop(tag::kNumberSlots).number - 1;
    if (kind >= wire::kEventKinds) continue;
    event.kind = static_cast<EventKind>(kind);
    Require(event.weight != 0 && event.weight <= format::kMaxEventWeight &&
            event.duration_ns <= format::kMaxEventWeight &&
            (event.stack != 0 || !wire::AlwaysHasStack(event.kind)));
    events.push_back(event);
  }
  return events;
}

}  // namespace hotwick::recording
