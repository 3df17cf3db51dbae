#include "cli/views/stack_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/views/event_view.h"
#include "host/analysis/folded_stack.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

using analysis::StackRow;
using recording::FrameKind;

constexpr size_t kNameColumns = Screen::kColumns - 8;
constexpr size_t kFileColumns = 30;

std::string Describe(const recording::Frame& frame) {
  const std::string file = frame.module.substr(frame.module.rfind('/') + 1);
  std::string tail;
  if (frame.kind != FrameKind::kManaged && !frame.unnamed && !file.empty()) {
    tail = fmt::format("  [{}]", os::KeepEnd(os::TerminalSafe(file), kFileColumns));
  }
  return FitFrame(frame, kNameColumns - os::Columns(tail)) + tail;
}

}  // namespace

std::vector<std::string> StackLines(const recording::Recording& recording, uint32_t stack,
                                    size_t most) {
  const std::vector<StackRow> rows = analysis::FoldStack(recording, stack);
  if (rows.empty()) return {};
  const size_t frames = rows.back().depth + 1 + size_t{rows.back().cycle} * (rows.back().times - 1);
  const size_t first_managed =
      std::ranges::find(rows, FrameKind::kManaged,
                        [](const StackRow& row) { return row.frame->kind; }) -
      rows.begin();
  const size_t top = most / 3;
  const bool skips = rows.size() > most && first_managed < rows.size() && first_managed > 2 * top;
  std::vector<std::string> lines;
  const auto leave_out = [&](size_t count) {
    lines.push_back(fmt::format("        ({})", Many(count, "more frame", "more frames")));
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    if (skips && at == top) {
      leave_out(rows[first_managed].depth - rows[at].depth);
      at = first_managed;
    }
    const StackRow& row = rows[at];
    if (lines.size() >= most && at + 1 < rows.size()) {
      leave_out(frames - row.depth);
      break;
    }
    lines.push_back(fmt::format("{:>6}  {}", row.depth, Describe(*row.frame)));
    if (row.cycle == 0) continue;
    lines.push_back(fmt::format(
        "        ({} there {} in a row)",
        row.cycle == 1 ? "this frame is" : fmt::format("these {} frames are", row.cycle),
        Many(row.times, "time", "times")));
  }
  return lines;
}

}  // namespace hotwick::cli
