#pragma once

#include <cstdint>
#include <optional>

#include "host/recorder/profiles/frame_catalog.h"
#include "host/recorder/profiles/labels.h"
#include "host/recorder/profiles/thread_catalog.h"
#include "host/recording/writer.h"
#include "wire/heap_records.h"
#include "wire/ring.h"

namespace hotwick::recorder {

// Writes what one process's agent says about its heap.
class HeapProfile {
 public:
  HeapProfile(recording::Writer& writer, FrameCatalog& catalog, ThreadCatalog& threads,
              uint32_t process)
      : writer_(writer), catalog_(catalog), threads_(threads), process_(process) {}

  // False for a record that is not about the heap.
  bool Add(const wire::RecordView& record, AnnouncedLabels& labels);

 private:
  void AddAllocation(const wire::AllocationRecord& record, std::string_view frames,
                     std::string_view labels);
  void AddDropped(uint64_t total_weight);
  void AddFates(const wire::FatesRecord& record, std::string_view fates);
  void AddSweep(const wire::SweepRecord& record);

  recording::Writer& writer_;
  FrameCatalog& catalog_;
  ThreadCatalog& threads_;
  uint32_t process_;
  uint64_t dropped_weight_ = 0;
};

}  // namespace hotwick::recorder
