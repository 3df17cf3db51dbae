#include "host/export/jfr_pools.h"

#include <algorithm>
#include <array>

#include "host/recording/jfr_states.h"

namespace hotwick::exports::jfr {
namespace {

using recording::CodeForm;
using recording::FrameKind;
using recording::kNoStack;

// The first four are the JDK's, and the others async-profiler's, whose converter goes by the keys.
enum FrameType : uint8_t { kInterpreted, kCompiled, kInlined, kNative, kCpp, kKernel };
constexpr auto kFrameTypes = std::to_array<std::string_view>(
    {"Interpreted", "JIT compiled", "Inlined", "Native", "C++", "Kernel"});

FrameType TypeOf(const recording::Frame& frame) {
  if (frame.kind == FrameKind::kRuntime) return kCpp;
  if (frame.kind == FrameKind::kKernel) return kKernel;
  if (frame.kind != FrameKind::kManaged) return kNative;
  if (frame.form == CodeForm::kInterpreted) return kInterpreted;
  return frame.form == CodeForm::kInlined ? kInlined : kCompiled;
}

// With a slash for each dot between the parts of the name, and not those in its type arguments.
std::string WithSlashes(std::string_view name) {
  std::string internal(name);
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] == '<' || name[at] == '(') ++depth;
    if (name[at] == '>' || name[at] == ')') depth = std::max(depth - 1, 0);
    // The second dot of "Cart..ctor" is the method's.
    if (name[at] == '.' && depth == 0 && at != 0 && name[at - 1] != '.') internal[at] = '/';
  }
  return internal;
}

// Where the class ends in a frame's name; 0 if it has none.
size_t EndOfClass(std::string_view name) {
  // Readers take a class that begins so for an array.
  if (name.starts_with('[')) return 0;
  const std::string internal = WithSlashes(name);
  for (size_t at = name.size(); at-- > 1;) {
    if (internal[at] != name[at] && at + 1 < name.size()) return at;
  }
  return 0;
}

// "[[B" for "byte[][]".
std::string InternalName(std::string_view type) {
  constexpr auto kPrimitives = std::to_array<std::string_view>(
      {"boolean", "byte", "char", "short", "int", "long", "float", "double"});
  constexpr std::string_view kLetters = "ZBCSIJFD";
  if (type.find(';') != std::string_view::npos) return WithSlashes(type);
  std::string dimensions;
  for (; type.ends_with("[]"); type.remove_suffix(2)) dimensions += '[';
  if (dimensions.empty()) return WithSlashes(type);
  const auto* primitive = std::ranges::find(kPrimitives, type);
  if (primitive != kPrimitives.end()) return dimensions + kLetters[primitive - kPrimitives.begin()];
  return dimensions + 'L' + WithSlashes(type) + ';';
}

}  // namespace

uint64_t Pools::State(std::string_view ours) {
  const auto& states = recording::kJfrStates;
  return std::find_if(states.begin(), states.end() - 1,
                      [&](const auto& state) { return state.ours == ours; }) -
         states.begin() + 1;
}

Pools::Pools(const recording::Recording& recording, uint64_t& last_key)
    : recording_(recording), last_key_(last_key) {
  for (size_t key = 0; key < kFrameTypes.size(); ++key) {
    Put(kFrameType, key, Bytes().Text(kFrameTypes[key]));
  }
  Put(kThreadState, kDefaultState, Bytes().Text("STATE_DEFAULT"));
  for (const auto& [ours, theirs] : recording::kJfrStates) {
    Put(kThreadState, State(ours), Bytes().Text(theirs));
  }
  Put(kGcWhen, kBeforeGc, Bytes().Text("Before GC"));
  Put(kGcWhen, kAfterGc, Bytes().Text("After GC"));
}

void Pools::Put(Id type, uint64_t key, const Bytes& content) {
  Pool& pool = pools_[type];
  ++pool.count;
  size_ -= pool.bytes.size();
  size_ += pool.bytes.Number(key).Raw(content.view()).size();
}

uint64_t Pools::Intern(Id type, const Bytes& content) {
  uint64_t& key = pools_[type].keys[std::string(content.view())];
  if (key == 0) Put(type, key = ++last_key_, content);
  return key;
}

uint64_t Pools::Thread(uint32_t thread) {
  uint64_t& key = threads_[thread];
  if (key != 0) return key;
  const auto& [process, tid, name] = recording_.threads[thread];
  key = ++last_key_;
  // Readers tell threads apart by their Java ids, which must be above 0.
  const uint64_t java_id = tid != 0 ? tid : (uint64_t{1} << 32) + thread;
  Put(kThread, key, Bytes().Text(name).Number(tid).Text(name).Number(java_id));
  return key;
}

uint64_t Pools::InternalClass(std::string_view name) {
  const size_t slash = name.starts_with('[') ? std::string_view::npos : name.rfind('/');
  const uint64_t package = slash == std::string_view::npos
                               ? 0
                               : Intern(kPackage, Bytes().Number(Symbol(name.substr(0, slash))));
  return Intern(kClass, Bytes().Number(0).Number(Symbol(name)).Number(package).Number(0));
}

uint64_t Pools::Class(std::string_view type) {
  uint64_t& key = classes_[type];
  if (key != 0) return key;
  // Mission Control needs a class for each event, and only an array's may begin with a bracket.
  if (type.empty() || type == recording::kUnknownFrame) return key = InternalClass("unknown");
  return key = InternalClass(type.starts_with('[') ? "?" + std::string(type) : InternalName(type));
}

uint64_t Pools::Method(std::string_view name, bool managed) {
  constexpr uint64_t kNativeModifier = 0x100;
  const size_t end = managed ? EndOfClass(name) : 0;
  const uint64_t owner = InternalClass(WithSlashes(name.substr(0, end)));
  // A recording has no signatures. The second is async-profiler's mark of what is no method.
  const uint64_t descriptor = Symbol(managed ? "()V" : "()L;");
  const uint64_t own_name = Symbol(name.substr(end == 0 ? 0 : end + 1));
  Bytes method;
  method.Number(owner).Number(own_name).Number(descriptor);
  return Intern(kMethod, method.Number(managed ? 0 : kNativeModifier).Number(0));
}

uint64_t Pools::String(std::string_view text) {
  return text.empty() ? 0 : Intern(kString, Bytes().Text(text));
}

const Bytes& Pools::Frame(uint32_t index) {
  Bytes& bytes = frames_[index];
  if (bytes.size() != 0) return bytes;
  const recording::Frame& frame = recording_.frames[index];
  bytes.Number(Method(frame.name, frame.kind == FrameKind::kManaged));
  return bytes.Number(std::min<uint32_t>(frame.line, INT32_MAX)).Number(0).Number(TypeOf(frame));
}

uint64_t Pools::Stack(uint32_t stack) {
  const std::vector<recording::StackNode>& nodes = recording_.stacks;
  if (stack != kNoStack && recording_.frames[nodes[stack].frame].kind == FrameKind::kType) {
    stack = nodes[stack].parent;
  }
  // Past the limit the export fails, so nothing more is worth making.
  if (stack == kNoStack || size_ > kMaxChunkSize) return 0;
  uint64_t& key = stacks_[stack];
  if (key != 0) return key;
  Bytes frames;
  uint64_t depth = 0;
  bool truncated = false;
  for (uint32_t node = stack; node != kNoStack; node = nodes[node].parent) {
    const auto [parent, frame] = nodes[node];
    truncated = parent == kNoStack && recording_.frames[frame].name == recording::kTruncatedFrame;
    if (truncated) break;
    frames.Raw(Frame(frame).view());
    ++depth;
  }
  Put(kStackTrace, key = ++last_key_,
      Bytes().Number(truncated ? 1 : 0).Number(depth).Raw(frames.view()));
  return key;
}

Bytes Pools::MakeCheckpoint() const {
  Bytes content;
  // Its time, its duration, how far back the one before is, and that a flush wrote it.
  content.Number(kCheckpoint).Number(0).Number(0).Number(0).Number(1).Number(pools_.size());
  for (const auto& [type, pool] : pools_) {
    content.Number(type).Number(pool.count).Raw(pool.bytes.view());
  }
  Bytes record;
  record.Record(content.view());
  return record;
}

}  // namespace hotwick::exports::jfr
