#include "agent/hotspot/probes/load_hook.h"

#include "agent/hotspot/probes/class_weaving.h"
#include "agent/hotspot/probes/member_names.h"
#include "agent/hotspot/probes/retransformer.h"
#include "base/clock.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using wire::ProbeKind;

bool Concerns(ProbeState& state, const bytecode::ClassFile& file) {
  if (probes::Plan().kind == ProbeKind::kWatch) {
    state.fields.AddFile(file);
    return state.fields.MayBeNamedIn(file);
  }
  if (probes::Plan().kind != ProbeKind::kLog) return true;
  if (!probes::MatchesFile(SourcePath(file.name(), file.source_file()).view())) return false;
  state.lines.AddClass();
  return true;
}

}  // namespace

void JNICALL OnClassFileLoad(jvmtiEnv* jvmti, JNIEnv* jni, jclass running, jobject loader,
                             const char* name, jobject /*domain*/, jint size,
                             const unsigned char* file, jint* new_size, unsigned char** new_file) {
  const StateUse use;
  if (use.get() == nullptr || !probes::Live()) return;
  if (name != nullptr && !MayConcern(name)) return;
  ProbeState& state = *use.get();
  bytecode::ClassFile parsed;
  if (!parsed.Parse(bytecode::Bytes(file, size)) || !MayConcern(parsed.name())) return;
  // JDK 8 shows the classes of lambdas too, which could never be put back.
  if (name == nullptr && parsed.name().find("$$Lambda$") != std::string_view::npos) return;
  PrepareHook(jni);
  const Java java = state.On(jni);
  if (running != nullptr && LoadedClass(java, running).name() != parsed.name()) running = nullptr;
  if (running != nullptr && IsRetransforming()) return;
  state.ledger.MarkSeen(ClassKey(jvmti, parsed.name(), loader));
  bytecode::Writer woven;
  if (Concerns(state, parsed) && WeaveClass(state, jni, {parsed, loader, running}, woven)) {
    state.last_load_ns.store(base::MonotonicNs());
    HandOver(jvmti, woven.view(), new_size, new_file);
  }
}

}  // namespace hotwick::hotspot
