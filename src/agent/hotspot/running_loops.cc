#include "agent/hotspot/running_loops.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "agent/hotspot/bytecode_loops.h"
#include "agent/hotspot/inlined_loops.h"
#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jvm.h"
#include "agent/hotspot/jvm_lists.h"
#include "base/array.h"

namespace hotwick::hotspot {
namespace {

constexpr jint kMaxFrames = 2048;

// A constant pool, as a class file has it.
class Constants {
 public:
  Constants(jvmtiEnv* jvmti, jclass java_class) : owned_(jvmti) {
    jint count = 0;
    jint size = 0;
    if (jvmti->GetConstantPool(java_class, &count, &size, owned_.out()) != JVMTI_ERROR_NONE) return;
    bytes_ = {reinterpret_cast<const char*>(owned_.get()), static_cast<size_t>(size)};
    for (size_t at = 0; at < bytes_.size() && starts_.Push(at);) {
      const size_t more = bytes_[at] == kText ? 2 + Number(at + 1) : BytesAfter(bytes_[at]);
      if (more == kTwoSlots && bytes_[at] != kText && !starts_.Push(at)) return;
      at += 1 + more;
    }
  }

  // The first or second index that an entry holds.
  uint16_t Part(uint16_t index, size_t part) const { return Number(Start(index) + 1 + 2 * part); }
  std::string_view Text(uint16_t index) const {
    return base::Head(base::Tail(bytes_, Start(index) + 3), Part(index, 0));
  }

 private:
  static constexpr char kText = 1;
  static constexpr size_t kTwoSlots = 8;

  static size_t BytesAfter(char tag) {
    if (tag == 5 || tag == 6) return kTwoSlots;                    // A long or a double.
    if (tag == 7 || tag == 8 || tag == 16 || tag >= 19) return 2;  // One index.
    return tag == 15 ? 3 : 4;  // A method handle, or two indices.
  }
  size_t Start(uint16_t index) const {
    return index == 0 || index > starts_.size() ? bytes_.size() : starts_[index - 1];
  }
  uint16_t Number(size_t at) const {
    if (at + 2 > bytes_.size()) return 0;
    return static_cast<uint16_t>(owned_.get()[at] << 8 | owned_.get()[at + 1]);
  }

  JvmtiOwned<unsigned char> owned_;
  std::string_view bytes_;
  base::Array<size_t> starts_{size_t{1} << 16};
};

class NoCallees final : public Callees {
 public:
  bool IsHeavy(uint16_t /*index*/) const override { return false; }
};

class ClassCode final : public Callees {
 public:
  ClassCode(const RunningLoops& jvm, jclass java_class, std::span<const jmethodID> methods)
      : jvm_(jvm), methods_(methods), constants_(jvm.jvmti, java_class), signature_(jvm.jvmti) {
    jvm.jvmti->GetClassSignature(java_class, signature_.out(), nullptr);
  }

  bool WouldSuffer(jmethodID method, jlocation position) const {
    return position >= 0 && std::ranges::count(methods_, method) != 0 &&
           !CountsOf(method).returns_soon() && MayLoop(method, position, *this);
  }
  bool MayBeRunning(jmethodID method) const {
    JvmtiOwned<char> name(jvm_.jvmti);
    jvm_.jvmti->GetMethodName(method, name.out(), nullptr, nullptr);
    return CountsOf(method).calls != 0 && View(name) != "<clinit>";
  }

  // Only the class's own methods are known. One that has never run is heavy if it has a loop.
  bool IsHeavy(uint16_t index) const override {
    const uint16_t holder = constants_.Part(constants_.Part(index, 0), 0);
    if (constants_.Text(holder) != ClassInSignature(View(signature_))) return false;
    const uint16_t member = constants_.Part(index, 1);
    return std::ranges::any_of(methods_, [&](jmethodID method) {
      JvmtiOwned<char> name(jvm_.jvmti);
      JvmtiOwned<char> type(jvm_.jvmti);
      jvm_.jvmti->GetMethodName(method, name.out(), type.out(), nullptr);
      if (View(name) != constants_.Text(constants_.Part(member, 0)) ||
          View(type) != constants_.Text(constants_.Part(member, 1))) {
        return false;
      }
      const CallCounts counts = CountsOf(method);
      return counts.calls == 0 ? MayLoop(method, 0, NoCallees()) : counts.is_heavy();
    });
  }

 private:
  CallCounts CountsOf(jmethodID method) const {
    return CallCounts::Of(jvm_.process.Load(reinterpret_cast<uintptr_t>(method)).value_or(0),
                          jvm_.layout, jvm_.process);
  }
  bool MayLoop(jmethodID method, jlocation position, const Callees& callees) const {
    jint size = 0;
    JvmtiOwned<unsigned char> code(jvm_.jvmti);
    const jvmtiError error = jvm_.jvmti->GetBytecodes(method, &size, code.out());
    if (error != JVMTI_ERROR_NONE) return error != JVMTI_ERROR_NATIVE_METHOD;
    return MayLoopByItself({code.get(), static_cast<size_t>(size)}, position, callees);
  }

  const RunningLoops& jvm_;
  std::span<const jmethodID> methods_;
  Constants constants_;
  JvmtiOwned<char> signature_;
};

}  // namespace

bool RunningLoops::AnyIn(jclass java_class) const {
  jint count = 0;
  JvmtiOwned<jmethodID> owned(jvmti);
  if (jvmti->GetClassMethods(java_class, &count, owned.out()) != JVMTI_ERROR_NONE) return true;
  const std::span methods(owned.get(), count);
  const ClassCode code(*this, java_class, methods);

  // JVMTI does not list virtual threads.
  bool sees_all = !has_virtual_threads;
  if (sees_all) {
    const auto stacks = AllStacks(jvmti, jni, kMaxFrames);
    sees_all = stacks.ok();
    for (const jvmtiStackInfo& stack : stacks) {
      sees_all &= stack.frame_count < kMaxFrames;
      for (const jvmtiFrameInfo& call : std::span(stack.frame_buffer, stack.frame_count)) {
        if (code.WouldSuffer(call.method, call.location)) return true;
      }
    }
  }
  return !sees_all && std::ranges::any_of(methods, [&](jmethodID method) {
    return code.MayBeRunning(method) && code.WouldSuffer(method, 0);
  });
}

}  // namespace hotwick::hotspot
