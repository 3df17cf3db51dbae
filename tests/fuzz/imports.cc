// The readers of other profilers' files.

#include "host/import/collapsed.h"
#include "targets.h"

namespace hotwick::fuzz {
namespace {

void RunCollapsed(Bytes input) {
  const std::string_view text(reinterpret_cast<const char*>(input.data()), input.size());
  imports::BeginsAsCollapsed(text);
  const auto recording = imports::ParseCollapsed(text, "input");
  if (!recording) return;
  for (uint32_t node = 0; node < recording->stacks.size(); ++node) {
    const auto [parent, frame] = recording->stacks[node];
    Check((parent == recording::kNoStack || parent < node) && frame < recording->frames.size());
  }
  for (const recording::CpuSample& sample : recording->samples) {
    Check(sample.weight != 0 && sample.stack < recording->stacks.size());
  }
}

std::string SeedCollapsed() { return "\xef\xbb\xbf# note\r\nmain;A.b c;[kernel] 12\n\nmain\t3"; }

}  // namespace

const Target kCollapsed{"collapsed", RunCollapsed, SeedCollapsed};

}  // namespace hotwick::fuzz
