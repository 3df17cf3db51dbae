#include "host/import/jfr_names.h"

#include <algorithm>
#include <array>

#include "wire/java_names.h"

namespace hotwick::imports::jfr {
namespace {

using recording::CodeForm;
using recording::Frame;
using recording::FrameKind;
using recording::kNoStack;

constexpr uint32_t kMaxLine = (1 << 24) - 1;

// async-profiler writes a failed walk as a frame. These, and those that begin with "break_".
constexpr auto kFailures = std::to_array<std::string_view>(
    {"no_Java_frame", "no_class_load", "GC_active", "unknown_not_Java", "not_walkable_not_Java",
     "unknown_Java", "not_walkable_Java", "unknown_state", "thread_exit", "deoptimization",
     "safepoint", "skipped", "unexpected_state", "storage_overflow", "unknown_nmethod"});

// JFR ends a hidden class's name with hashes and addresses, which differ from run to run.
std::string_view WithoutHashes(std::string_view name) {
  for (;;) {
    const size_t mark = name.find_last_not_of("0123456789");
    if (mark == std::string_view::npos || mark + 1 == name.size()) return name;
    if (name[mark] != '/' && name[mark] != '.') return name;
    name = name.substr(0, mark);
  }
}

Frame NativeFrame(const std::string& name, const std::string& library, std::string_view form) {
  if (name.empty() || name == "unknown" || name == "stale_jmethodID" ||
      name == recording::kUnknownFrame) {
    return {
        .name = std::string(recording::kUnknownFrame), .kind = FrameKind::kMarker, .unnamed = true};
  }
  if (form == "Kernel") return {name, FrameKind::kKernel};
  if (library.empty()) {
    if (name == "truncated") return {std::string(recording::kTruncatedFrame), FrameKind::kMarker};
    if (name.starts_with("break_") || std::ranges::count(kFailures, name) != 0) {
      return {fmt::format("{}{}]", recording::kBrokenFramePrefix, name), FrameKind::kMarker};
    }
    if (name.starts_with('[') && name.ends_with(']')) return {name, FrameKind::kMarker};
  }
  // Code without a symbol has its file's path for a name.
  if (name.starts_with('/')) {
    return {.name = name.substr(name.rfind('/') + 1),
            .kind = name.ends_with("/libjvm.so") ? FrameKind::kRuntime : FrameKind::kNative,
            .unnamed = true,
            .module = name};
  }
  const bool of_runtime = library.empty() ? form == "C++" : library == "libjvm.so";
  return {.name = name,
          .kind = of_runtime ? FrameKind::kRuntime : FrameKind::kNative,
          .unnamed = name.find("+0x") != std::string::npos,
          .module = library};
}

Frame ManagedFrame(const std::string& name, uint32_t line, std::string_view form) {
  Frame frame{.name = name, .line = line};
  if (form == "Interpreted") frame.form = CodeForm::kInterpreted;
  if (form == "Inlined") frame.form = CodeForm::kInlined;
  if (form.ends_with(" compiled")) frame.form = CodeForm::kCompiled;
  return frame;
}

}  // namespace

uint32_t Names::NoThread() {
  if (no_thread_ == Constant::kUnread)
    no_thread_ = builder_.AddThread({process_, 0, std::string(kNoThread)});
  return no_thread_;
}

uint32_t Names::Thread(const Record& event, Key key) {
  Constant* const constant = chunk_.Find(event, key, Role::kThread);
  if (constant == nullptr) return NoThread();
  if (constant->memo != Constant::kUnread) return constant->memo;
  const Record thread = chunk_.Read(event, key, *constant);
  recording::Thread made{process_, 0, std::string(recording::kVirtualThreadsName)};
  if (thread[Key::kVirtual] == 0) {
    made.tid = static_cast<uint32_t>(thread[Key::kId]);
    made.name = chunk_.Text(thread, Key::kJavaName);
    if (made.name.empty()) made.name = chunk_.Text(thread, Key::kName);
  }
  return constant->memo = builder_.AddThread(made);
}

Names::Class& Names::FindClass(const Record& record, Key key) {
  Constant* const constant = chunk_.Find(record, key, Role::kClass);
  if (constant == nullptr) return classes_.front();
  if (constant->memo == Constant::kUnread) {
    constant->memo = static_cast<uint32_t>(classes_.size());
    classes_.push_back({chunk_.Text(chunk_.Read(record, key, *constant), Key::kName)});
  }
  return classes_[constant->memo];
}

const std::string& Names::ClassName(const Record& event) {
  Class& found = FindClass(event, Key::kClass);
  // Our export has these for what is no class.
  if (found.internal.starts_with("?[")) found.name = found.internal.substr(1);
  if (found.name.empty() && !found.internal.empty() && found.internal != "unknown") {
    const bool array = found.internal.starts_with('[');
    found.name =
        wire::TypeName(array ? found.internal : fmt::format("L{};", WithoutHashes(found.internal)))
            .view();
  }
  return found.name;
}

uint32_t Names::TypeFrame(const Record& event) {
  uint32_t& frame = FindClass(event, Key::kClass).frame;
  if (frame == Constant::kUnread) {
    const std::string& name = ClassName(event);
    frame = builder_.AddType(name.empty() ? recording::kUnknownFrame : name);
  }
  return frame;
}

uint32_t Names::FindMethod(const Record& record) {
  Constant* const constant = chunk_.Find(record, Key::kMethod, Role::kMethod);
  if (constant == nullptr) return 0;
  if (constant->memo != Constant::kUnread) return constant->memo;
  const Record method = chunk_.Read(record, Key::kMethod, *constant);
  const std::string& owner = FindClass(method, Key::kType).internal;
  Method made{.name = chunk_.Text(method, Key::kName)};
  // No Java method returns a class without a name.
  made.native = made.name.empty() || chunk_.Text(method, Key::kDescriptor).ends_with(")L;");
  if (made.native) {
    made.library = owner;
  } else {
    made.name = wire::FrameName(WithoutHashes(owner), made.name).view();
  }
  methods_.push_back(std::move(made));
  return constant->memo = static_cast<uint32_t>(methods_.size() - 1);
}

std::string Names::MethodName(const Record& event) {
  const uint32_t index = FindMethod(event);
  return methods_[index].name.empty() ? std::string(recording::kUnknownFrame)
                                      : methods_[index].name;
}

uint32_t Names::ReadFrame(const Record& frame) {
  const uint32_t index = FindMethod(frame);
  const auto given = static_cast<uint32_t>(frame[Key::kLine]);  // -1 if it is not known.
  const uint32_t line = given > kMaxLine ? 0 : given;
  const auto [place, added] =
      places_.Insert(index, line << 8 | static_cast<uint8_t>(frame[Key::kType]),
                     static_cast<uint32_t>(frames_.size()));
  if (added) {
    const Method& method = methods_[index];
    const std::string form = chunk_.Text(frame, Key::kType);
    frames_.push_back(builder_.AddFrame(method.native
                                            ? NativeFrame(method.name, method.library, form)
                                            : ManagedFrame(method.name, line, form)));
  }
  return frames_[place];
}

void Names::ReadFrames(const Type& type, Cursor cursor) {
  if (cached_type_ == nullptr && type.only_numbers) cached_type_ = &type;
  const auto read_at = [&](size_t start) {
    Cursor again = chunk_.CursorAt(start);
    return ReadFrame(Record(type, again));
  };
  // In two rounds, so that the cache's memory is on its way before it is needed.
  pending_.clear();
  for (uint32_t& frame : calls_) {
    if (&type != cached_type_ || cursor.left() < FrameCache::kReadAhead) {
      frame = ReadFrame(Record(type, cursor));
      continue;
    }
    const size_t start = cursor.offset();
    cursor.SkipNumbers(type.fields.size());
    const size_t size = cursor.offset() - start;
    if (size > FrameCache::kMaxBytes) {
      frame = read_at(start);
    } else {
      pending_.push_back({cache_.Spell(cursor, start, size), start, &frame});
    }
  }
  for (const Pending& next : pending_) {
    *next.frame = cache_.Find(next.spelling, [&] { return read_at(next.start); });
  }
}

uint32_t Names::ReadStack(const Record& stack) {
  const Field* const frames = stack.field(Key::kFrames);
  if (frames == nullptr || !frames->array || frames->layout != Layout::kFields) return kNoStack;
  Cursor cursor = chunk_.CursorAt(stack[Key::kFrames]);
  const size_t depth = cursor.Count();
  constexpr size_t kKept = kMaxDepth - 2;  // A marker and a type may be added.
  if (builder_.full()) return kNoStack;
  calls_.resize(std::min(depth, kKept));
  ReadFrames(*frames->type, cursor);
  const bool truncated = stack[Key::kTruncated] != 0 || depth > kKept;
  uint32_t node = truncated ? Marker(recording::kTruncatedFrame) : kNoStack;
  for (size_t call = calls_.size(); call-- > 0;) node = builder_.AddCall(node, calls_[call]);
  return node;
}

uint32_t Names::Stack(const Record& event) {
  Constant* const constant = chunk_.Find(event, Key::kStack, Role::kStack);
  if (constant != nullptr && constant->memo == Constant::kUnread) {
    constant->memo = ReadStack(chunk_.Read(event, Key::kStack, *constant));
  }
  if (constant != nullptr && constant->memo != kNoStack) return constant->memo;
  const bool lost = constant == nullptr && event[Key::kStack] != 0;
  uint32_t& stack = lost ? lost_stack_ : no_stack_;
  if (stack == Constant::kUnread) {
    stack = Marker(lost ? "[broken: not in the file]" : "[broken: not recorded]");
  }
  return stack;
}

uint32_t Names::Marker(std::string_view name) {
  return builder_.AddCall(kNoStack, builder_.AddMarker(name));
}

}  // namespace hotwick::imports::jfr
