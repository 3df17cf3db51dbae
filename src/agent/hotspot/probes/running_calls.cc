#include "agent/hotspot/probes/running_calls.h"

#include "agent/hotspot/jvm_lists.h"
#include "agent/hotspot/probes/member_names.h"
#include "agent/probe/probes.h"
#include "base/flat_map.h"
#include "base/hash.h"
#include "rewrite/bytecode/instruction.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;

constexpr jint kMaxFrames = 512;
constexpr size_t kMaxMethods = size_t{1} << 20;

// Names the first few, and counts the rest.
class NameList {
 public:
  void Add(std::string_view name) {
    const uint64_t key = base::HashText(name) | 1;
    if (names_.Find(key) != nullptr || names_.Put(key, true) == nullptr) return;
    if (names_.size() <= kMaxNamed) text_.Append(text_.empty() ? "" : ", of ").Append(name);
  }

  void Tell(std::string_view before, std::string_view after) const {
    if (text_.empty()) return;
    Name note;
    note.Append(before).Append(text_.view());
    if (names_.size() > kMaxNamed) {
      note.Append(" and of ").AppendNumber(names_.size() - kMaxNamed).Append(" more");
    }
    probes::Note(note.Append(after).view());
  }

 private:
  static constexpr size_t kMaxNamed = 3;

  base::FlatMap<bool> names_{kMaxMethods};
  Name text_;
};

bool IsInLoop(jvmtiEnv* jvmti, const jvmtiFrameInfo& frame) {
  jint size = 0;
  JvmtiOwned<unsigned char> owned(jvmti);
  if (jvmti->GetBytecodes(frame.method, &size, owned.out()) != JVMTI_ERROR_NONE) return false;
  const bytecode::Bytes code(owned.get(), size);
  for (auto next = bytecode::Decode(code, 0); next; next = bytecode::Decode(code, next->end())) {
    if (next->is_branch() && next->pc >= frame.location && next->Target(0) <= frame.location) {
      return true;
    }
  }
  return false;
}

}  // namespace

RunningCalls::RunningCalls(const Java& java, std::span<const jclass> classes) {
  if (classes.empty()) return;
  base::FlatMap<jclass> holders(kMaxMethods);
  for (jclass one : classes) {
    LoadedClass(java, one).ForEachMethod([&](jmethodID method, const bytecode::Member&) {
      holders.Put(reinterpret_cast<uintptr_t>(method), one);
    });
  }
  for (const jvmtiStackInfo& stack : AllStacks(java.jvmti, java.jni, kMaxFrames)) {
    for (const jvmtiFrameInfo& call : std::span(stack.frame_buffer, stack.frame_count)) {
      const auto method = reinterpret_cast<uintptr_t>(call.method);
      const jclass* holder = holders.Find(method);
      if (holder == nullptr || call.location < 0) continue;
      Add(LoadedClass(java, *holder), call);
      holders.Erase(method);
    }
  }
}

void RunningCalls::Add(const LoadedClass& loaded, const jvmtiFrameInfo& frame) {
  jvmtiEnv* jvmti = loaded.java().jvmti;
  JvmtiOwned<char> method(jvmti);
  jvmti->GetMethodName(frame.method, method.out(), nullptr, nullptr);
  const Name name = FrameName(loaded.name(), View(method));
  Call call{
      loaded.Key(), {}, NamesMethods() && probes::Matches(name.view()), IsInLoop(jvmti, frame)};
  call.name.Append(name.view());
  if ((call.is_probed || call.loops) && !calls_.Push(call)) {
    probes::Note("So many methods are already running that not all of them are counted as such.");
  }
}

void RunningCalls::Tell(ClassLedger& ledger) const {
  NameList unseen;
  NameList looping;
  for (const Call& call : calls_) {
    if (!ledger.FindEdit(call.class_key)) continue;
    if (probes::Live() && (call.is_probed || !NamesMethods())) unseen.Add(call.name.view());
    if (call.loops) looping.Add(call.name.view());
  }
  unseen.Tell("A call of ", " is already running, and is not seen.");
  looping.Tell("The JVM interprets the running loop of ",
               " until that call returns, as its class was replaced.");
}

}  // namespace hotwick::hotspot
