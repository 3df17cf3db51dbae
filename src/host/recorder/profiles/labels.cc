#include "host/recorder/profiles/labels.h"

#include <fmt/core.h>

#include <algorithm>

namespace hotwick::recorder {
namespace {

// W3C Trace Context has no id that is all zeros.
void AddId(recording::LabelSet& labels, std::string_view key, std::string_view bytes) {
  if (bytes.find_first_not_of('\0') == std::string_view::npos) return;
  std::string hex;
  for (const char byte : bytes) {
    for (const int shift : {4, 0}) hex += "0123456789abcdef"[byte >> shift & 15];
  }
  labels.emplace(key, std::move(hex));
}

}  // namespace

uint32_t LabelsIndex(recording::Writer& writer, std::string_view labels) {
  if (labels.empty()) return 0;
  recording::LabelSet set;
  while (labels.size() >= 2) {
    const size_t key_size = static_cast<uint8_t>(labels[0]);
    const size_t size = key_size + static_cast<uint8_t>(labels[1]);
    labels.remove_prefix(2);
    if (size > labels.size()) break;
    const std::string_view value = labels.substr(key_size, size - key_size);
    if (key_size != 0) {
      set.emplace(labels.substr(0, key_size), value);
    } else if (size == wire::kTraceIdBytes + wire::kSpanIdBytes) {
      AddId(set, recording::kTraceIdLabel, value.substr(0, wire::kTraceIdBytes));
      AddId(set, recording::kSpanIdLabel, value.substr(wire::kTraceIdBytes));
    }
    labels.remove_prefix(size);
  }
  return writer.AddLabelSet(set);
}

bool AnnouncedLabels::Add(const wire::RecordView& record) {
  if (const auto labelled = record.As<wire::LabelledRecord>()) {
    for_ = *labelled;
    labels_ = record.TailOf(*labelled).substr(0, wire::kMaxLabelTextBytes);
    return true;
  }
  const auto lost = record.As<wire::LabelLossesRecord>();
  if (lost) lost_ = *lost;
  return lost.has_value();
}

void AnnouncedLabels::UpdateNote(std::vector<std::string>& notes) const {
  constexpr std::string_view kStart = "Labels and names of code: ";
  std::string parts;
  const auto add = [&](uint64_t count, std::string_view what) {
    if (count != 0) parts += fmt::format("{}{} {}", parts.empty() ? "" : "; ", count, what);
  };
  add(lost_.losses.refused, "refused since the program began, as malformed or over a limit");
  add(lost_.losses.cut, "cut for their length since the program began");
  add(lost_.samples, "could not be read for a sample");
  if (parts.empty()) return;
  std::erase_if(notes, [&](const std::string& note) { return note.starts_with(kStart); });
  notes.push_back(fmt::format("{}{}.", kStart, parts));
}

}  // namespace hotwick::recorder
