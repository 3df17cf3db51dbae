#include "agent/hotspot/probes/class_sweep.h"

#include "agent/hotspot/jdk_fields.h"
#include "agent/hotspot/probes/class_weaving.h"
#include "agent/hotspot/probes/code_prints.h"
#include "agent/hotspot/probes/member_names.h"
#include "agent/hotspot/probes/obstacles.h"
#include "agent/hotspot/probes/retransformer.h"
#include "agent/hotspot/probes/running_calls.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using bytecode::Member;
using wire::ProbeKind;

class Sweep final : public ClassEditor {
 public:
  Sweep(ProbeState& state, JNIEnv* jni) : state_(state), java_(state.On(jni)) {}

  void Run() {
    LoadedClasses unseen(java_);
    unseen.KeepIf(java_, [&](const LoadedClass& loaded) {
      if (loaded.name().empty() || !MayConcern(loaded.name())) return false;
      if (!state_.ledger.MarkSeen(loaded.Key())) return false;
      if (kind_ == ProbeKind::kWatch) state_.fields.AddLoaded(loaded);
      return true;
    });
    unseen.KeepIf(java_,
                  [&](const LoadedClass& loaded) { return probes::Live() && NeedsProbes(loaded); });
    const RunningCalls running(java_, unseen.view());
    Retransform(java_, unseen.view(), *this);
    running.Tell(state_.ledger);
  }

  Choice Edit(const LoadedClass& running, const bytecode::ClassFile& file, bool lost_names,
              bytecode::Writer& out) override {
    if (!probes::Live()) return Choice::kLeave;
    WeaveRequest request{file, running.Loader(), running.get()};
    if (lost_names) {
      request.obstacle = "this JVM would lose the names of its class's parameters";
    } else if (const auto print = CodePrint(running); print && *print != CodePrint(file)) {
      request.obstacle =
          "another agent has edited its class, or means to, and to rewrite the class would change "
          "that edit";
    }
    return WeaveClass(state_, java_.jni, request, out) ? Choice::kEdited : Choice::kLeave;
  }

  void Failed(const LoadedClass& running, jvmtiError error) override {
    JvmtiOwned<char> name(java_.jvmti);
    java_.jvmti->GetErrorName(error, name.out());
    Name why;
    why.Append("the JVM would not replace its class (").Append(View(name)).Append(')');
    Refuse(running, why.view());
  }

 private:
  // Refuses what is wanted but cannot be had, as far as can be told without the class's file.
  bool NeedsProbes(const LoadedClass& loaded) {
    const LocalFrame frame(java_.jni, 16);
    if (!IsWanted(loaded)) return false;
    Name why;
    why.Append(ClassObstacle(loaded.name()));
    if (why.empty() && loaded.IsHidden()) why.Append(kHiddenClassObstacle);
    if (why.empty() && kind_ == ProbeKind::kInject &&
        probes::Plan().fault.kind == wire::FaultKind::kThrow) {
      why = state_.exceptions.Obstacle(java_, loaded.Loader(), true);
    }
    if (!why.empty()) Refuse(loaded, why.view());
    return why.empty();
  }

  bool IsWanted(const LoadedClass& loaded) {
    if (kind_ == ProbeKind::kWatch) return HasAccess(loaded);
    if (kind_ == ProbeKind::kLog) {
      if (!probes::MatchesFile(loaded.Source().view())) return false;
      state_.lines.AddClass();
      loaded.Link();
    } else if (!LinkIfItMayMatch(loaded)) {
      return false;
    }
    bool wanted = false;
    ForEachWanted(loaded, [&](const Member& method, std::string_view name) {
      const std::string_view why = MissingCodeObstacle(method);
      if (!why.empty()) probes::Refuse(name, why);
      wanted |= why.empty();
    });
    return wanted;
  }

  bool HasAccess(const LoadedClass& loaded) {
    LoadedPool pool;
    return pool.Read(loaded) && state_.fields.MayBeNamedIn(pool.file()) && loaded.Link() &&
           AnyInstruction(loaded, [&](const auto& constants, const auto& instruction) {
             return state_.fields.MayBeAccessedBy(constants, instruction);
           });
  }

  // Calls visit(method, name). Not for watch.
  template <typename Visit>
  void ForEachWanted(const LoadedClass& loaded, Visit visit) {
    loaded.ForEachMethod([&](jmethodID id, const Member& method) {
      const Name name = FrameName(loaded.name(), method.name);
      if (kind_ == ProbeKind::kLog ? (method.access & bytecode::kAccBridge) == 0 && HasLine(id)
                                   : IsNameable(method) && probes::Matches(name.view())) {
        visit(method, name.view());
      }
    });
  }

  bool HasLine(jmethodID method) {
    jint count = 0;
    JvmtiOwned<jvmtiLineNumberEntry> rows(java_.jvmti);
    if (java_.jvmti->GetLineNumberTable(method, &count, rows.out()) != JVMTI_ERROR_NONE)
      return false;
    bool found = false;
    for (const auto& row : std::span(rows.get(), count))
      found |= state_.lines.AddLine(row.line_number);
    return found;
  }

  void Refuse(const LoadedClass& loaded, std::string_view why) {
    if (kind_ == ProbeKind::kWatch)
      return state_.fields.NoteUnseen(DottedName(loaded.name()).view(), why);
    ForEachWanted(loaded, [&](const Member&, std::string_view name) { probes::Refuse(name, why); });
  }

  ProbeState& state_;
  const Java java_;
  const ProbeKind kind_ = probes::Plan().kind;
};

}  // namespace

void SweepClasses(ProbeState& state, JNIEnv* jni) { Sweep(state, jni).Run(); }

}  // namespace hotwick::hotspot
