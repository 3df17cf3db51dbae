#include "host/import/pprof/stacks.h"

#include <algorithm>

#include "host/recording/fields.h"

namespace hotwick::imports::pprof {
namespace {

using recording::Frame;
using recording::FrameKind;

constexpr uint64_t kMaxWork = 500'000'000;  // Frames of all samples together.
constexpr uint64_t kBytesPerWork = 16;      // Of the names of a new frame.

bool IsHex(std::string_view text) {
  return text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// So that a site is the program's line, and not that of a channel's or a mutex's code.
bool IsOfGoRuntime(const Frame& frame) {
  return (frame.source_file.ends_with(".go") || frame.source_file.ends_with(".s")) &&
         (frame.name.starts_with("runtime.") || frame.name.starts_with("sync."));
}

}  // namespace

bool Stacks::full() const { return work_ > kMaxWork; }

std::string_view Stacks::Text(uint64_t index) {
  lacks_some_ |= index >= profile_.strings.size();
  const std::string_view text = profile_.Text(index);
  work_ += text.size() / kBytesPerWork;
  return text;
}

Frame Stacks::FrameOf(const Location& location, const Location::Line* line) {
  Mapping mapping;
  if (const auto found = profile_.mappings.find(location.mapping);
      found != profile_.mappings.end()) {
    mapping = found->second;
  }
  Function function;
  if (line != nullptr) {
    const auto found = profile_.functions.find(line->function);
    lacks_some_ |= found == profile_.functions.end();
    if (found != profile_.functions.end()) function = found->second;
  }
  const std::string_view file = Text(mapping.file);
  const std::string_view name = Text(function.name != 0 ? function.name : function.system_name);
  const uint64_t offset = location.address - mapping.start + mapping.file_offset;
  if (name.empty()) {
    return file.empty() ? FrameNamed(recording::kUnknownFrame) : UnnamedFrame(file, offset);
  }
  Frame frame = FrameNamed(name);
  frame.source_file = Text(function.file);
  frame.line = line->number <= UINT32_MAX ? static_cast<uint32_t>(line->number) : 0;
  if (IsOfGoRuntime(frame)) frame.kind = FrameKind::kRuntime;
  if (file.starts_with("[kernel")) frame.kind = FrameKind::kKernel;
  // Only in a mapping at 0, as our export has them, is an address sure to be the file's own.
  if (file.starts_with('/') && mapping.start == 0 && mapping.file_offset == 0 &&
      location.address != 0) {
    frame.kind = FrameKind::kNative;
    frame.module = file;
    frame.offset = offset;
    if (const std::string_view id = Text(mapping.build_id); IsHex(id)) frame.build_id = id;
  }
  if (line != &location.lines.back()) frame.form = recording::CodeForm::kInlined;
  return frame;
}

const std::vector<uint32_t>& Stacks::FramesAt(uint64_t id) {
  const auto found = profile_.locations.find(id);
  const bool is_there = found != profile_.locations.end();
  lacks_some_ |= !is_there;
  // No location has the id 0.
  const auto [entry, added] = frames_.try_emplace(is_there ? id : 0);
  std::vector<uint32_t>& frames = entry->second;
  if (added) {
    const Location location = is_there ? DecodeLocation(found->second) : Location{};
    if (location.lines.empty()) frames.push_back(builder_.AddFrame(FrameOf(location, nullptr)));
    for (size_t line = location.lines.size(); line-- > 0 && !builder_.full() && !full();) {
      frames.push_back(builder_.AddFrame(FrameOf(location, &location.lines[line])));
    }
  }
  recording::Require(!frames.empty());  // It could not be decoded the first time.
  return frames;
}

uint32_t Stacks::Add(std::span<const uint64_t> locations) {
  uint32_t stack = recording::kNoStack;
  size_t depth = 0;
  for (size_t index = locations.size(); index-- > 0;) {
    const std::vector<uint32_t>& frames = FramesAt(locations[index]);
    depth += frames.size();
    recording::Require(depth <= kMaxDepth);
    work_ += frames.size();
    for (const uint32_t frame : frames) stack = builder_.AddCall(stack, frame);
  }
  return stack;
}

}  // namespace hotwick::imports::pprof
