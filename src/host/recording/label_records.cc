#include "host/recording/label_records.h"

#include "host/recording/fields.h"
#include "host/recording/format.h"

namespace hotwick::recording {

namespace field_of = format::label_set;

std::string EncodeLabelSet(const LabelSet& labels) {
  std::string record;
  for (const auto& [key, value] : labels) {
    if (key.empty() || value.empty() || record.size() > format::kMaxLabelSetSize) continue;
    PutElement(record, field_of::kKeys, std::string_view{key}.substr(0, format::kMaxEventTextSize));
    PutElement(record, field_of::kValues,
               std::string_view{value}.substr(0, format::kMaxEventTextSize));
  }
  return record;
}

LabelSet DecodeLabelSet(std::string_view record) {
  std::vector<std::string_view> keys;
  std::vector<std::string_view> values;
  ForEachField(record, [&](const Field& field) {
    if (field.tag == field_of::kKeys) keys.push_back(field.bytes);
    if (field.tag == field_of::kValues) values.push_back(field.bytes);
  });
  Require(keys.size() == values.size());
  LabelSet labels;
  for (size_t at = 0; at < keys.size(); ++at) labels.emplace(keys[at], values[at]);
  return labels;
}

uint32_t LabelTable::Add(const LabelSet& labels) {
  constexpr size_t kPerEntry = 128;  // Roughly, of a map or a hash table.
  std::string record = EncodeLabelSet(labels);
  if (record.empty()) return 0;
  const auto [entry, added] = indexes_.try_emplace(std::move(record), sets_.size());
  if (added) {
    sets_.push_back(DecodeLabelSet(entry->first));
    memory_ += 2 * entry->first.size() + (1 + labels.size()) * kPerEntry;
  }
  return entry->second;
}

void PutLabelColumn(std::string& record, uint32_t tag, std::string_view packed) {
  // No varint but that of 0 ends in a zero byte.
  PutBytes(record, tag, packed.substr(0, packed.find_last_not_of('\0') + 1));
}

uint32_t PopLabels(std::string_view& packed) {
  return packed.empty() ? 0 : Field{.number = PopVarint(packed)}.number32();
}

}  // namespace hotwick::recording
