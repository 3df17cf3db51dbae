#include "agent/hotspot/probes/removal.h"

#include <unistd.h>

#include "agent/hotspot/probes/code_prints.h"
#include "agent/hotspot/probes/member_names.h"
#include "agent/hotspot/probes/retransformer.h"
#include "agent/hotspot/probes/running_calls.h"
#include "base/clock.h"

namespace hotwick::hotspot {
namespace {

// A class is listed some time after the hook has seen it.
constexpr uint64_t kLoadingNs = 100 * base::kNsPerMs;

void NoteLeft(const LoadedClass& running, std::string_view why) {
  Name note;
  note.Append("The probe is off, but its code stays in ").Append(DottedName(running.name()).view());
  agent::probes::Note(note.Append(", as ").Append(why).Append('.').view());
}

class Remover final : public ClassEditor {
 public:
  explicit Remover(ClassLedger& ledger) : ledger_(ledger) {}

  Choice Edit(const LoadedClass& running, const bytecode::ClassFile& file, bool /*lost_names*/,
              bytecode::Writer& out) override {
    const auto edit = ledger_.FindEdit(running.Key());
    const auto print = CodePrint(running);
    if (!edit || !print) return Choice::kAsGiven;
    const bool is_as_before = CodePrint(file) == edit->print_before;
    if (*print != edit->print_after) {
      // Another agent has edited on top of the probe.
      if (!is_as_before) return Choice::kAsGiven;
      NoteLeft(running, "to take it out would undo another agent's edit");
      return Choice::kLeave;
    }
    if (is_as_before || edit->before.empty()) return Choice::kAsGiven;
    // An edit under the probe is no longer repeated, or a new one has not been made yet.
    out.Append(edit->before);
    return out.ok() ? Choice::kEdited : Choice::kAsGiven;
  }

  void Failed(const LoadedClass& running, jvmtiError /*error*/) override {
    NoteLeft(running, "the JVM would not replace that class");
  }

 private:
  ClassLedger& ledger_;
};

}  // namespace

void RemoveProbes(ProbeState& state, JNIEnv* jni) {
  if (!state.ledger.Close()) return;
  if (const uint64_t since_ns = base::MonotonicNs() - state.last_load_ns.load();
      since_ns < kLoadingNs) {
    usleep(static_cast<useconds_t>((kLoadingNs - since_ns) / 1000));
  }
  const Java java = state.On(jni);
  LoadedClasses woven(java);
  woven.KeepIf(java, [&](const LoadedClass& loaded) {
    return !loaded.name().empty() && MayConcern(loaded.name()) &&
           state.ledger.FindEdit(loaded.Key()) && (!loaded.Link() || CallsBridge(loaded));
  });
  Remover remover(state.ledger);
  const RunningCalls running(java, woven.view());
  Retransform(java, woven.view(), remover);
  running.Tell(state.ledger);
}

}  // namespace hotwick::hotspot
