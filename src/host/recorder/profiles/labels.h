#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "host/recording/writer.h"
#include "wire/labels.h"
#include "wire/ring.h"

namespace hotwick::recorder {

// What waits to be written keeps its labels as the agent spelled them, in the tail of a
// wire::LabelledRecord, so no table grows with their number. The index is for the next sample.
uint32_t LabelsIndex(recording::Writer& writer, std::string_view labels);

// Holds the labels that the agent has announced until their sample comes.
class AnnouncedLabels {
 public:
  // False for a record that is not about labels.
  bool Add(const wire::RecordView& record);

  // Those of a record with a time and a thread; empty if it has none.
  template <typename Record>
  std::string_view Of(const Record& record) {
    const bool same = record.time_ns == for_.time_ns && record.tid == for_.tid;
    if (same) for_ = {};
    return same ? labels_ : std::string_view();
  }

  // Keeps one sentence on what was lost up to date.
  void UpdateNote(std::vector<std::string>& notes) const;

 private:
  wire::LabelledRecord for_{};
  std::string labels_;
  wire::LabelLossesRecord lost_{};
};

}  // namespace hotwick::recorder
