#pragma once

#include <optional>

#include "agent/core/runtime.h"
#include "agent/hotspot/assembly_search.h"
#include "agent/hotspot/caller_search.h"
#include "agent/hotspot/layout.h"
#include "agent/hotspot/method_names.h"
#include "agent/hotspot/sites.h"

namespace hotwick::hotspot {

// Walks Java frames by the JVM's own structures.
class TableWalker final : public agent::ManagedWalker {
 public:
  TableWalker(const Layout& layout, agent::Names& names, const unwind::Memory& process,
              const OldCode& old_code);

  void BeginBatch() override {
    if (!names_.RenewedSince(renewals_)) return;
    methods_.ForgetFrames();
    sites_.Forget();
  }
  agent::Step StepOut(agent::Walk& walk) override;
  bool Resume(agent::Walk& walk) override;
  agent::Step EndWalk(agent::Walk& walk, agent::Step ending) override;

  MethodNames& methods() { return methods_; }
  Sites& sites() { return sites_; }

 private:
  // What the walk under way has learnt.
  struct Progress {
    Anchor anchor;  // The next Java frame, while the walk is in native code.
    bool past_outermost_java_frame = false;
    bool past_continuation = false;
    uintptr_t leaf_wrapper_return = 0;  // Set when a native method's wrapper was interrupted.
  };

  Progress& ProgressOf(const agent::Walk& walk);
  bool StepOverKnownCalls(agent::Walk& walk);
  agent::Step StepInterpreted(agent::Walk& walk);
  agent::Step StepFrameless(agent::Walk& walk, const InterpreterMap::Stretch& stretch);
  agent::Step StepDeoptimised(agent::Walk& walk, const Site& site);
  agent::Step StepEntry(agent::Walk& walk);
  bool StepToThawed(agent::Walk& walk, const Site& thaw);
  agent::Step StepToCarrier(agent::Walk& walk, const Site& site);
  agent::Step StepBlob(agent::Walk& walk, const Site& site);
  unwind::ProgramCounter OriginalPc(const unwind::FrameContext& frame, const Site& site,
                                    const unwind::MemoryCopy& stack) const;
  bool PushParkedFrames(agent::Walk& walk);
  bool PushChunk(agent::Walk& walk, const unwind::MemoryCopy& chunk);
  bool RunsContinuation(const unwind::FrameContext& frame, const unwind::MemoryCopy& stack);

  const Layout& layout_;
  agent::Names& names_;
  MethodNames methods_;
  Sites sites_;
  CallerSearch search_;
  AssemblySearch assembly_;
  std::optional<Progress> progress_;
  uint32_t renewals_ = 0;
};

}  // namespace hotwick::hotspot
