#include "agent/hotspot/call_trace_walker.h"

#include <span>

#include "agent/hotspot/jvm_lists.h"
#include "agent/hotspot/table_walker.h"
#include "base/flat_map.h"

namespace hotwick::hotspot {
namespace {

using agent::Step;
using agent::Walk;

class CallTraceWalker final : public agent::ManagedWalker {
 public:
  CallTraceWalker(const Jvm& jvm, agent::Names& names) : methods_(jvm, names) {}

  // The native frames above the first Java frame are all that the core can add.
  Step StepOut(Walk& /*walk*/) override { return Step::Broken("AsyncGetCallTrace failed"); }

  Step EndWalk(Walk& walk, Step ending) override {
    const auto frames = Captured::CallFrames(walk.captured);
    if (frames.empty()) return ending;
    for (const CallFrame& frame : frames) walk.Push(methods_.Frame(frame));
    return Step::Root();
  }

 private:
  MethodIdNames methods_;
};

class ComparingWalker final : public agent::ManagedWalker {
 public:
  ComparingWalker(const Jvm& jvm, const Layout& layout, agent::Names& names,
                  const unwind::Memory& process, const OldCode& old_code)
      : names_(names), methods_(jvm, names), tables_(layout, names, process, old_code) {
    tables_.methods().ReportSymbolsTo(symbols_);
  }

  void BeginBatch() override { tables_.BeginBatch(); }
  Step StepOut(Walk& walk) override { return tables_.StepOut(walk); }
  bool Resume(Walk& walk) override { return tables_.Resume(walk); }

  Step EndWalk(Walk& walk, Step ending) override {
    ending = tables_.EndWalk(walk, ending);
    const auto theirs = Captured::CallFrames(walk.captured);
    if (theirs.empty()) return ending;
    const bool same = ending.outcome == Step::Outcome::kRoot && Agree(walk.frames.view(), theirs);
    if (!same) {
      if (ending.outcome == Step::Outcome::kBroken) {
        walk.Push(names_.Frame(names_.Symbol(wire::SymbolRole::kBrokenReason, ending.reason)));
      }
      walk.Push(names_.StubFrame("[by the tables]"));
      for (const CallFrame& frame : theirs) walk.Push(methods_.Frame(frame));
    }
    walk.Push(names_.StubFrame(same ? "[walks agree]" : "[walks differ]"));
    return Step::Root();
  }

 private:
  bool Agree(std::span<const wire::FrameId> ours, std::span<const CallFrame> theirs) {
    for (const wire::FrameId frame : ours) {
      const wire::SymbolId* symbol = symbols_.Find(static_cast<uint64_t>(frame));
      if (symbol == nullptr) continue;
      if (theirs.empty() || *symbol != methods_.Symbol(theirs.front().method)) return false;
      theirs = theirs.subspan(1);
    }
    return theirs.empty();
  }

  agent::Names& names_;
  MethodIdNames methods_;
  base::FlatMap<wire::SymbolId> symbols_{wire::kMaxFrames};  // Of the Java frames.
  TableWalker tables_;
};

}  // namespace

std::unique_ptr<agent::ManagedWalker> NewCallTraceWalker(const Jvm& jvm, agent::Names& names) {
  return std::make_unique<CallTraceWalker>(jvm, names);
}

std::unique_ptr<agent::ManagedWalker> NewComparingWalker(const Jvm& jvm, const Layout& layout,
                                                         agent::Names& names,
                                                         const unwind::Memory& process,
                                                         const OldCode& old_code) {
  return std::make_unique<ComparingWalker>(jvm, layout, names, process, old_code);
}

void MakeMethodIds(jvmtiEnv* jvmti, jclass java_class) {
  jint count = 0;
  JvmtiOwned<jmethodID> methods(jvmti);
  jvmti->GetClassMethods(java_class, &count, methods.out());
}

void MakeAllMethodIds(jvmtiEnv* jvmti, JNIEnv* jni) {
  for (jclass java_class : AllClasses(jvmti, jni)) MakeMethodIds(jvmti, java_class);
}

}  // namespace hotwick::hotspot
