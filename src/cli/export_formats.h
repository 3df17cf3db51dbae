#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "host/analysis/events.h"
#include "host/analysis/filter.h"
#include "host/export/collapsed.h"
#include "host/export/html_options.h"
#include "host/export/output.h"
#include "host/os/result.h"
#include "host/recording/recording.h"

namespace hotwick::cli {

// What a format's writer is given.
struct ExportJob {
  recording::Recording& recording;
  std::string_view path;                // Of the output; "-" for stdout.
  analysis::Filter filter;              // That the recording went through.
  std::vector<analysis::Event> events;  // Those that -e names; none without it.
  analysis::Event main_event;           // The one that a format with only one shows.
  exports::CollapsedRoots roots;
  const exports::SourceFolders* sources = nullptr;  // With --source.
};

enum class Holds : uint8_t {
  kOneEvent,             // The stacks of one event.
  kOneEventOrHeap,       // The same, but alloc and live go together.
  kOneEventAndTimeline,  // The same, beside locks, exceptions and the runtime.
  kAllStacks,            // Every event but the runtime.
  kAllEvents,
};

struct ExportFormat {
  std::string_view name;
  std::vector<std::string_view> extensions;
  // A file name to suggest in place of a terminal; empty for text.
  std::string_view binary_example;
  Holds holds = Holds::kOneEvent;
  // Whether it has a field for a frame's line. Otherwise the line becomes part of the name.
  bool has_lines = false;
  bool always_lines = false;  // Without --lines too.
  // If there is one, it may refuse a recording before the output is opened.
  Status (*check)(const ExportJob& job) = nullptr;
  // The caller finishes `output`, which tells of a failure to write.
  Status (*write)(const ExportJob& job, exports::Output& output) = nullptr;
};

// In the order in which --help lists them.
std::span<const ExportFormat> ExportFormats();

// Each gives null if there is none.
const ExportFormat* FormatNamed(std::string_view name);
const ExportFormat* FormatOfExtension(std::string_view path);

}  // namespace hotwick::cli
