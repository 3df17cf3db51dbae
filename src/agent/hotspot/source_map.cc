#include "agent/hotspot/source_map.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace hotwick::hotspot {
namespace {

void SkipBlanks(std::string_view& text) { text = base::Tail(text, text.find_first_not_of(" \t")); }

std::string_view TakeLine(std::string_view& text) {
  std::string_view line = base::Head(text, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text = base::Tail(text, text.starts_with("\r\n") ? 2 : 1);
  SkipBlanks(line);
  return base::Head(line, line.find_last_not_of(" \t") + 1);
}

bool Take(std::string_view& text, std::string_view mark) {
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(mark.size());
  SkipBlanks(text);
  return true;
}

bool TakeNumber(std::string_view& text, uint32_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  SkipBlanks(text);
  return error == std::errc();
}

bool TakeOptional(std::string_view& text, std::string_view mark, uint32_t& number) {
  return !Take(text, mark) || TakeNumber(text, number);
}

}  // namespace

void SourceMap::Parse(std::string_view text) {
  files_.Clear();
  ranges_.Clear();
  overflowed_ = false;
  if (TakeLine(text) != "SMAP") return;
  TakeLine(text);  // The generated file.
  const std::string_view stratum = TakeLine(text);
  std::string_view section;
  bool wanted = false;
  while (!text.empty()) {
    std::string_view line = TakeLine(text);
    if (line.starts_with('*')) {
      section = line;
      // An embedded map has not been resolved, so its lines are not the class's.
      if (line.starts_with("*O")) return;
      if (Take(line, "*S")) wanted = line == stratum;
    } else if (wanted && section == "*F") {
      AddFile(line, text);
    } else if (wanted && section == "*L") {
      AddRange(line);
    }
  }
}

// "ID NAME", or "+ ID NAME" and then a line with a path.
void SourceMap::AddFile(std::string_view line, std::string_view& rest) {
  if (Take(line, "+")) TakeLine(rest);
  uint32_t id = 0;
  if (TakeNumber(line, id) && !line.empty()) overflowed_ |= !files_.Push({id, line});
}

// "INPUT[#FILE][,COUNT]:OUTPUT[,STEP]". The file is by default that of the line before.
void SourceMap::AddRange(std::string_view line) {
  Range range{.file = ranges_.empty() ? 0 : ranges_.view().back().file, .count = 1, .step = 1};
  const bool valid = TakeNumber(line, range.input) && TakeOptional(line, "#", range.file) &&
                     TakeOptional(line, ",", range.count) && Take(line, ":") &&
                     TakeNumber(line, range.output) && TakeOptional(line, ",", range.step) &&
                     line.empty() && range.count <= UINT32_MAX - range.input;
  if (!valid) range.count = 0;
  overflowed_ |= !ranges_.Push(range);
}

std::optional<SourceMap::Origin> SourceMap::Find(uint32_t output_line) const {
  for (const Range& range : ranges_) {
    if (output_line < range.output) continue;
    // Jasper writes a step of 0 for several input lines that became one.
    const uint32_t distance = output_line - range.output;
    if (distance >= std::max<uint64_t>(uint64_t{range.count} * range.step, range.count != 0)) {
      continue;
    }
    const File* file = std::ranges::find(files_, range.file, &File::id);
    if (file == files_.end()) return std::nullopt;
    return Origin{file->name, range.input + distance / std::max(range.step, 1U)};
  }
  return std::nullopt;
}

}  // namespace hotwick::hotspot
