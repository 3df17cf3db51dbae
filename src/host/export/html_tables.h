#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "host/export/html_sources.h"
#include "host/recording/recording.h"

namespace hotwick::exports {

// The page's methods and frames. It tells a method's frames apart by form, tier and line, but not
// by offset.
struct HtmlTables {
  struct Method {
    std::string name;
    uint8_t kind = 0;               // A FrameKind, or kProcessKind.
    std::set<std::string> origins;  // Libraries or source files, or the command of a process.
    bool is_own = false;
  };
  struct Frame {
    uint32_t method = 0;
    recording::CodeForm form = recording::CodeForm::kUnknown;
    uint8_t tier = 0;
    uint32_t line = 0;
    uint32_t file = 0;
  };

  static constexpr uint8_t kProcessKind = 6;

  std::vector<Method> methods;
  std::vector<Frame> frames;
  std::vector<SourceName> files{1};  // The first stands for none.
  // For each frame of the recording that some sample has.
  std::vector<uint32_t> frame_of_recorded;
  // For each process, the frame that roots its stacks. Empty unless there are several.
  std::vector<uint32_t> frame_of_process;
};

// Leaves out what no sample refers to, so a filtered page holds no name that was filtered away.
HtmlTables MakeHtmlTables(const recording::Recording& recording,
                          std::span<const recording::CpuSample> samples);

// As in "java (pid 4242)".
std::string LabelProcess(const recording::Process& process);

}  // namespace hotwick::exports
