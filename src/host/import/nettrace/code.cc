#include "host/import/nettrace/code.h"

#include <algorithm>

#include "host/import/nettrace/cursor.h"
#include "host/import/nettrace/names.h"
#include "wire/dotnet_words.h"

namespace hotwick::imports::nettrace {
namespace {

using recording::CodeForm;
using recording::Frame;
using recording::FrameKind;
using recording::kNoStack;

constexpr size_t kMaxCodes = 10'000'000;
// The runtime keeps a stack's innermost frames, up to this many.
constexpr size_t kRuntimeDepth = 100;

bool IsInKernel(uint64_t address) { return address >> 63 != 0; }

// A symbol or a mapping. Its end is its last byte.
struct Range {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  std::string_view name;

  static Range In(Kind kind, std::string_view payload) {
    Cursor fields(payload);
    fields.Varint();                             // Its id.
    if (kind == Kind::kSymbol) fields.Varint();  // That of its mapping.
    return {fields.Varint(), fields.Varint(), kind == Kind::kMapping ? fields.Varint() : 0,
            fields.Counted16()};
  }
};

// Frames that are only there because of the event: a thread stopped for the sampler, or threw.
bool IsEventsOwn(std::string_view name) {
  return name.starts_with("System.Threading.Thread.PollGC") ||
         name.starts_with("System.Runtime.EH.") ||
         name.starts_with("System.Diagnostics.Tracing.NativeRuntimeEventSource.");
}

}  // namespace

Method Method::In(std::string_view payload) {
  Cursor fields(payload);
  fields.Bytes(2 * sizeof(uint64_t));  // Its id, and its module's.
  Method method{.start = fields.Read<uint64_t>(), .size = fields.Read<uint32_t>()};
  fields.Read<uint32_t>();  // Its token.
  method.flags = fields.Read<uint32_t>();
  method.type = fields.Utf16();
  method.name = fields.Utf16();
  return method;
}

Frame Method::frame() const {
  Frame frame = FrameOfMethod(ToUtf8(type), ToUtf8(name));
  if (frame.kind != FrameKind::kManaged) return frame;
  frame.form = is_compiled() ? CodeForm::kCompiled : CodeForm::kPrecompiled;
  const std::string_view tier = wire::dotnet::TierIn(flags);
  frame.tier = is_compiled() && (tier.starts_with("tier 1") || tier == "OSR") ? 1 : 0;
  return frame;
}

void CodeMap::Add(const Event& event) {
  Code code{event.thread.pid, event.kind, 0, 0, event.time_ns, event.payload};
  if (event.kind == Kind::kMethodLoad || event.kind == Kind::kMethodListed) {
    const Method method = Method::In(event.payload);
    code.start = method.start;
    code.size = method.size;
  } else if (event.kind == Kind::kSymbol || event.kind == Kind::kMapping) {
    const Range range = Range::In(event.kind, event.payload);
    code.start = range.start;
    code.size = range.end < range.start || range.name.empty() ? 0 : range.end - range.start + 1;
  }
  if (code.size != 0) (event.kind == Kind::kMapping ? files_ : functions_).push_back(code);
}

void CodeMap::Seal() {
  const auto key = [](const Code& code) { return std::tuple(code.pid, code.start, code.time_ns); };
  std::ranges::stable_sort(functions_, {}, key);
  std::ranges::stable_sort(files_, {}, key);
}

bool CodeMap::full() const { return functions_.size() + files_.size() > kMaxCodes; }

// The memory of unloaded code is used again. So the last code to be loaded there counts, or else
// the first to be seen there afterwards.
CodeMap::Code* CodeMap::Find(std::vector<Code>& codes, uint32_t pid, uint64_t address,
                             uint64_t time_ns) {
  constexpr ptrdiff_t kMostTried = 64;
  const auto end =
      std::ranges::upper_bound(codes, std::pair(pid, address), {},
                               [](const Code& code) { return std::pair(code.pid, code.start); });
  const auto rank = [&](const Code& code) {
    const bool loaded = code.kind != Kind::kMethodListed && code.time_ns <= time_ns;
    return std::pair(loaded                    ? 0
                     : code.time_ns >= time_ns ? 1
                                               : 2,
                     std::max(code.time_ns, time_ns) - std::min(code.time_ns, time_ns));
  };
  Code* best = nullptr;
  for (auto code = end - std::min(kMostTried, end - codes.begin()); code != end; ++code) {
    if (code->pid != pid || address - code->start >= code->size) continue;
    if (best == nullptr || rank(*code) <= rank(*best)) best = &*code;
  }
  return best;
}

uint32_t CodeMap::FrameOf(Code& code) {
  if (code.frame != UINT32_MAX) return code.frame;
  Frame frame = code.kind == Kind::kSymbol ? FrameOfSymbol(Range::In(code.kind, code.payload).name)
                                           : Method::In(code.payload).frame();
  if (IsInKernel(code.start)) frame.kind = FrameKind::kKernel;
  return code.frame = builder_.AddFrame(frame);
}

uint32_t CodeMap::FrameInFile(uint64_t address, const Event& event) {
  if (IsInKernel(address)) return builder_.AddMarker(recording::kKernelFrame);
  const Code* file = Find(files_, event.thread.pid, address, event.time_ns);
  if (file == nullptr) return builder_.AddMarker(recording::kUnknownFrame);
  const Range range = Range::In(file->kind, file->payload);
  return builder_.AddFrame(UnnamedFrame(range.name, address - range.start + range.file_offset));
}

uint32_t CodeMap::FrameAt(uint64_t address, const Event& event) {
  Code* code = Find(functions_, event.thread.pid, address, event.time_ns);
  if (code == nullptr && IsInKernel(address)) code = Find(functions_, 0, address, event.time_ns);
  return code != nullptr ? FrameOf(*code) : FrameInFile(address, event);
}

uint32_t CodeMap::Resolve(const Event& event) {
  const size_t depth = event.stack.size() / event.pointer_size;
  Cursor(event.payload).Require(depth <= budget_, "too many processes share its stacks");
  budget_ -= depth;
  uint32_t stack = kNoStack;
  if (depth == kRuntimeDepth && event.kind != Kind::kCpuSample) {
    stack = builder_.AddCall(stack, builder_.AddMarker(recording::kTruncatedFrame));
  }
  for (size_t level = depth; level-- > 0;) {
    const uint64_t address =
        Cursor(event.stack.substr(level * event.pointer_size)).Pointer(event.pointer_size);
    // A call may be the last instruction of its method.
    stack = builder_.AddCall(stack, FrameAt(level == 0 ? address : address - 1, event));
  }
  const recording::Recording& all = builder_.recording();
  while (event.kind != Kind::kCpuSample && all.stacks[stack].parent != kNoStack &&
         IsEventsOwn(all.frames[all.stacks[stack].frame].name)) {
    stack = all.stacks[stack].parent;
  }
  return stack;
}

uint32_t CodeMap::StackOf(const Event& event) {
  if (event.stack.empty()) return kNoStack;
  const std::pair key(event.stack.data(), event.thread.pid);
  const auto known = stacks_.find(key);
  return known != stacks_.end() ? known->second : stacks_[key] = Resolve(event);
}

}  // namespace hotwick::imports::nettrace
