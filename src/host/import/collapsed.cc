#include "host/import/collapsed.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>

#include "host/import/builder.h"
#include "host/os/progress.h"
#include "host/os/trim.h"
#include "host/os/utf16.h"
#include "host/recording/untimed.h"

namespace hotwick::imports {
namespace {

using os::Trim;
using recording::Recording;

constexpr std::string_view kBlanks = " \t";
constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

// Windows PowerShell saves redirected output as UTF-16.
std::string_view AsUtf8(std::string_view bytes, std::string& converted) {
  if (!os::HasUtf16Mark(bytes)) return bytes;
  converted = os::FromMarkedUtf16(bytes);
  // A broken last line, so that the loss is told.
  if (bytes.size() % 2 != 0) converted += "\n?";
  return converted;
}

// Takes the next line that is neither blank nor a comment off `text`; empty at the end.
std::string_view TakeLine(std::string_view& text) {
  while (!text.empty()) {
    const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
    std::string_view line = text.substr(0, std::ranges::find_if(text, ends_line) - text.begin());
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    // Files that were joined have a mark at each one's start.
    if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
    line = Trim(line);
    if (!line.empty() && !line.starts_with('#')) return line;
  }
  return {};
}

struct Line {
  std::string_view stack;
  uint64_t count = 0;
};

std::optional<Line> ParseLine(std::string_view text) {
  const size_t blank = text.find_last_of(kBlanks);
  if (blank == std::string_view::npos) return std::nullopt;
  Line line{Trim(text.substr(0, blank))};
  const auto [end, error] =
      std::from_chars(text.data() + blank + 1, text.data() + text.size(), line.count);
  const bool sound = error == std::errc() && end == text.data() + text.size() &&
                     text.find('\0') == std::string_view::npos &&
                     line.stack.find_first_not_of("; \t") != std::string_view::npos &&
                     static_cast<size_t>(std::ranges::count(line.stack, ';')) < kMaxDepth;
  return sound ? std::optional(line) : std::nullopt;
}

// By names that point into the text.
using FrameIndexes = std::unordered_map<std::string_view, uint32_t>;

void AddLine(const Line& line, FrameIndexes& frames, Builder& builder) {
  if (line.count == 0) return;
  uint32_t node = recording::kNoStack;
  for (std::string_view rest = line.stack; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find(';'));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    const std::string_view name = Trim(part);
    if (name.empty()) continue;
    const auto [frame, is_new] = frames.try_emplace(name);
    if (is_new) frame->second = builder.AddFrame(FrameNamed(name));
    node = builder.AddCall(node, frame->second);
  }
  builder.Add(recording::CpuSample{.stack = node, .weight = line.count});
}

}  // namespace

bool BeginsAsCollapsed(std::string_view head) {
  constexpr int kLinesTried = 3;
  constexpr size_t kBytesWithoutNul = 256;
  std::string converted;
  std::string_view text = AsUtf8(head, converted);
  if (text.substr(0, kBytesWithoutNul).find('\0') != std::string_view::npos) return false;
  for (int tried = 0; tried < kLinesTried; ++tried) {
    if (ParseLine(TakeLine(text))) return true;
  }
  return false;
}

Result<Recording> ParseCollapsed(std::string_view bytes, const std::string& name) {
  std::string converted;
  const std::string_view whole = AsUtf8(bytes, converted);
  Builder builder(name);
  builder.AddThread({.process = builder.AddProcess(
                         {.runtime = std::string(recording::kCollapsedSource), .command = {name}}),
                     .name = std::string(kNoThread)});
  FrameIndexes frames;
  const auto place_of = [&](std::string_view line) {
    const std::string_view before = whole.substr(0, line.data() - whole.data());
    const auto number =
        std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r')) + 1;
    return converted.empty() ? fmt::format("byte {} (line {})", before.size(), number)
                             : fmt::format("line {}", number);
  };
  std::string_view first_bad;
  size_t bad_lines = 0;
  std::string_view rest = whole;
  for (std::string_view text = TakeLine(rest); !text.empty(); text = TakeLine(rest)) {
    if (const std::optional<Line> line = ParseLine(text)) {
      AddLine(*line, frames, builder);
    } else if (bad_lines++ == 0) {
      first_bad = text;
    }
    os::SetProgress(whole.size() - rest.size(), whole.size());
    if (builder.full()) return builder.OverLimit(place_of(text));
  }
  if (bad_lines == 1 && first_bad.end() == whole.end()) {
    builder.MarkCut(place_of(first_bad));
  } else if (bad_lines != 0) {
    builder.MarkDamaged(place_of(first_bad),
                        fmt::format("{} of its lines {} no stack with a whole count", bad_lines,
                                    bad_lines == 1 ? "is" : "are"));
  }
  return builder.Finish();
}

}  // namespace hotwick::imports
