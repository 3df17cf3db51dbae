#include "agent/hotspot/chunk_layout.h"

#include <array>
#include <optional>

#include "agent/core/process_memory.h"
#include "agent/hotspot/signal/capture.h"
#include "agent/hotspot/stub_names.h"
#include "agent/hotspot/thread_fields.h"
#include "agent/hotspot/z_layout.h"

namespace hotwick::hotspot {
namespace {

using Found = std::optional<uintptr_t>;

// The JDK's internal Unsafe. After a failure, all answers are empty.
class Unsafe {
 public:
  explicit Unsafe(JNIEnv* jni) : jni_(jni), type_(jni->FindClass("jdk/internal/misc/Unsafe")) {
    if (!Ok()) return;
    jfieldID field = jni->GetStaticFieldID(type_, "theUnsafe", "Ljdk/internal/misc/Unsafe;");
    if (Ok()) unsafe_ = jni->GetStaticObjectField(type_, field);
  }

  // FindClass would initialise it.
  jobject Load(const char* name) {
    jclass classes = Ok() ? jni_->GetObjectClass(type_) : nullptr;
    jstring text = Ok() ? jni_->NewStringUTF(name) : nullptr;
    if (!Ok()) return nullptr;
    jmethodID method = jni_->GetStaticMethodID(
        classes, "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
    return Ok() ? jni_->CallStaticObjectMethod(classes, method, text, JNI_FALSE, nullptr) : nullptr;
  }
  Found Offset(jobject type, const char* field) {
    jstring text = Ok() ? jni_->NewStringUTF(field) : nullptr;
    return Call("objectFieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J", type, text);
  }
  Found Word(jobject object, jlong offset) {
    return Call("getLong", "(Ljava/lang/Object;J)J", object, offset);
  }

 private:
  template <typename Argument>
  Found Call(const char* name, const char* signature, jobject object, Argument argument) {
    jmethodID method = Ok() ? jni_->GetMethodID(type_, name, signature) : nullptr;
    if (!Ok() || unsafe_ == nullptr || object == nullptr) return std::nullopt;
    const jlong result = jni_->CallLongMethod(unsafe_, method, object, argument);
    if (!Ok()) return std::nullopt;
    return static_cast<uintptr_t>(result);
  }
  bool Ok() {
    if (jni_->ExceptionCheck() != 0) {
      jni_->ExceptionClear();
      failed_ = true;
    }
    return !failed_;
  }

  JNIEnv* jni_;
  jclass type_;
  jobject unsafe_ = nullptr;
  bool failed_ = false;
};

class ChunkLayoutReader {
 public:
  ChunkLayoutReader(const VmTables& tables, const Layout& layout)
      : tables_(tables), layout_(layout) {}

  std::optional<ChunkLayout> Read(JNIEnv* jni, uintptr_t return_barrier) {
    Unsafe unsafe(jni);
    jobject chunk = unsafe.Load("jdk.internal.vm.StackChunk");
    const ChunkLayout layout{
        .thread_entry = Need(ContinuationEntryField(memory_, return_barrier)),
        .thread_state = Need(tables_.Offset("JavaThread", "_thread_state")),
        .thread_poll = Need(PollField()),
        .continuation_tail =
            Need(unsafe.Offset(unsafe.Load("jdk.internal.vm.Continuation"), "tail")),
        .parent = Need(unsafe.Offset(chunk, "parent")),
        .sp = Need(unsafe.Offset(chunk, "sp")),
        .bottom = Need(unsafe.Offset(chunk, "bottom")),
        .stack = InstanceBytes(unsafe, chunk),
        .references = ReadReferences(),
    };
    const uintptr_t thread_bytes = Need(tables_.Size("JavaThread"));
    complete_ &= std::max(layout.thread_entry, layout.thread_poll) < thread_bytes &&
                 std::max({layout.parent, layout.sp, layout.bottom}) < layout.stack &&
                 layout.stack <= ChunkLayout::kMaxHeaderBytes;
    return complete_ ? std::optional(layout) : std::nullopt;
  }

 private:
  uintptr_t Need(Found value) {
    complete_ &= value.has_value();
    return value.value_or(0);
  }
  template <typename T = uintptr_t>
  Found Static(std::string_view type, std::string_view field) const {
    return memory_.Load<T>(tables_.StaticAddress(type, field).value_or(0));
  }
  bool IsOn(std::string_view name) const {
    const auto flag = tables_.BooleanFlag(name);
    return flag && *flag->value;
  }

  Found PollField() const {
    const Layout::Interpreter& interpreter = layout_.interpreter;
    const uintptr_t queue = memory_.Load(interpreter.queue).value_or(0);
    const auto start = memory_.Load(queue + interpreter.queue_buffer);
    const auto size = memory_.Load<uint32_t>(queue + interpreter.queue_end);
    if (!start || !size) return std::nullopt;
    return PollFieldIn({reinterpret_cast<const char*>(*start), *size});
  }

  // A chunk's frames follow its fields.
  uintptr_t InstanceBytes(Unsafe& unsafe, jobject type) {
    constexpr uintptr_t kFlagBits = 7;
    const Found field = Static<int32_t>("java_lang_Class", "_klass_offset");
    const uintptr_t klass = Need(field ? unsafe.Word(type, static_cast<jlong>(*field)) : field);
    return Need(memory_.Load<uint32_t>(klass + Need(tables_.Offset("Klass", "_layout_helper")))) &
           ~kFlagBits;
  }

  References ReadReferences() {
    if (IsOn("UseCompressedOops")) {
      const bool nested = Static("CompressedOops", "_narrow_oop._base").has_value();
      const Found base = Static("CompressedOops", nested ? "_narrow_oop._base" : "_base");
      const Found shift =
          Static<int32_t>("CompressedOops", nested ? "_narrow_oop._shift" : "_shift");
      return {References::Form::kCompressed, Need(base), static_cast<int32_t>(Need(shift))};
    }
    if (!IsOn("UseZGC")) return {};
    if (tables_.Size("XGlobalsForVMStructs") && !IsOn("ZGenerational")) {
      return {.stale_colours = Mask("XGlobalsForVMStructs", "_XAddressBadMask"),
              .forwarding = FindZForwarding(tables_, memory_, false)};
    }
    return {.form = References::Form::kShifted,
            .stale_colours = Mask("ZGlobalsForVMStructs", "_ZPointerLoadBadMask"),
            .forwarding = FindZForwarding(tables_, memory_, true)};
  }

  const volatile uintptr_t* Mask(std::string_view globals, std::string_view name) {
    const uintptr_t mask = Need(
        memory_.Load(Need(Static(globals, "_instance_p")) + Need(tables_.Offset(globals, name))));
    Need(memory_.Load(mask));
    return reinterpret_cast<const volatile uintptr_t*>(mask);
  }

  const VmTables& tables_;
  const Layout& layout_;
  agent::ProcessMemory memory_;
  bool complete_ = true;
};

}  // namespace

void LearnChunkLayout(const Jvm& jvm, JNIEnv* jni) {
  if (!jvm.layout || g_capture.knows_chunks.load()) return;
  auto barrier = FindStubNamed("Cont thaw return barrier");
  if (!barrier) barrier = FindStubNamed("cont_returnBarrier");
  if (!barrier) return;
  const LocalFrame frame(jni, 32);
  const auto layout = ChunkLayoutReader(jvm.tables, *jvm.layout).Read(jni, barrier->start);
  if (!layout) return;
  g_capture.chunks = *layout;
  g_capture.knows_chunks.store(true);
}

}  // namespace hotwick::hotspot
