#include "agent/hotspot/probes/debug_prober.h"

#include <algorithm>
#include <utility>

#include "agent/hotspot/probes/debug_events.h"
#include "agent/hotspot/probes/debug_placement.h"
#include "agent/hotspot/probes/member_names.h"
#include "agent/hotspot/probes/unmatched.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using wire::ProbeKind;

constexpr uint64_t kLookPeriodNs = 100 * base::kNsPerMs;

// Some of these slow compiled code for good, so a probe asks only for what it uses.
jvmtiCapabilities CapabilitiesFor(const wire::ProbePlan& plan) {
  const bool only_counts = plan.kind == ProbeKind::kTrace && plan.with_hits == 0;
  const bool steps = plan.kind == ProbeKind::kStep;
  const bool watches = plan.kind == ProbeKind::kWatch;
  const bool follows_calls = plan.kind == ProbeKind::kTrace || steps || Retries();
  jvmtiCapabilities wanted{};
  wanted.can_get_bytecodes = 1;
  wanted.can_get_constant_pool = 1;
  wanted.can_get_line_numbers = 1;
  wanted.can_get_source_file_name = 1;
  wanted.can_generate_breakpoint_events = 1;
  wanted.can_access_local_variables = !only_counts;
  wanted.can_generate_method_entry_events = plan.kind == ProbeKind::kTrace;
  wanted.can_generate_method_exit_events = follows_calls || watches;
  wanted.can_generate_exception_events = follows_calls;
  wanted.can_generate_single_step_events = steps || Retries();
  wanted.can_generate_frame_pop_events = steps;
  wanted.can_generate_field_modification_events = watches;
  wanted.can_generate_field_access_events = watches && plan.reads != 0;
  wanted.can_force_early_return = ReturnsEarly();
  wanted.can_pop_frame = Retries();
  return wanted;
}

std::string_view Caveat() {
  switch (probes::Plan().kind) {
    case ProbeKind::kWatch:
      return "Accesses by Unsafe, a VarHandle, a MethodHandle or an atomic updater are not seen. "
             "With --debug, the JVM interprets the whole program while a field is watched.";
    case ProbeKind::kTrace:
    case ProbeKind::kStep:
      return "With --debug, probed methods are interpreted and stopped at, so times are longer "
             "than usual.";
    default:
      return {};
  }
}

// One agent alone can have breakpoints, and JDWP's ends the JVM if it comes second.
bool HasDebugger(const Jvm& jvm) {
  const auto list = jvm.tables.StaticAddress("Arguments", "_jvm_args_array");
  const auto count = jvm.tables.StaticAddress("Arguments", "_num_jvm_args");
  if (!list || !count) return false;
  const std::span options(*reinterpret_cast<const char* const* const*>(*list),
                          *reinterpret_cast<const int*>(*count));
  return std::ranges::any_of(options, [](std::string_view option) {
    return option.starts_with("-agentlib:jdwp") || option.starts_with("-Xrunjdwp") ||
           (option.starts_with("-agentpath:") && option.find("libjdwp.") != std::string_view::npos);
  });
}

class DebugProber final : public JavaWatcher {
 public:
  DebugProber(const Jvm& jvm, EarlyWatchers& early, const agent::WatchContext& context)
      : JavaWatcher(jvm, early, context, "hotwick-probe") {}
  // A thread that could not attach never comes to TurnOff.
  ~DebugProber() override {
    if (state_ != nullptr && !state_->Withdraw()) {
      [[maybe_unused]] const DebugState* left = state_.release();
    }
  }

 private:
  void BeforeJvm() override {
    void* environment = nullptr;
    obstacle_ = "the process has no memory to spare";
    if (jvm_.vm->GetEnv(&environment, JVMTI_VERSION_1_2) != JNI_OK) return;
    auto* jvmti = static_cast<jvmtiEnv*>(environment);
    const jvmtiCapabilities capabilities = CapabilitiesFor(probes::Plan());
    if (!HasDebugger(jvm_) && jvmti->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE) {
      state_ = std::make_unique<DebugState>(jvm_, jvmti);
    } else {
      obstacle_ =
          "a debugger's agent needs the JVM's breakpoints; leave out that agent, or --debug";
    }
    if (state_ == nullptr) jvmti->DisposeEnvironment();
  }

  std::string_view TurnOn(JNIEnv* jni) override {
    if (state_ != nullptr && ListenToDebugEvents(state_->jvmti)) {
      SetProbes(state_->On(jni));
    } else {
      for (const auto& pattern : Patterns()) probes::Refuse(pattern.view(), obstacle_);
    }
    return {};
  }

  uint64_t Look(JNIEnv* jni) override {
    if (!std::exchange(armed_, true)) probes::Armed();
    if (!probes::Live()) Remove(jni);
    return kLookPeriodNs;
  }

  void TurnOff(JNIEnv* jni) override {
    if (state_ == nullptr) return;
    state_->lines.RefuseIfLacking();
    OfferLoadedNames(state_->On(jni));
    Remove(jni);
    if (is_withdrawn_ && !JvmIsDying()) state_->jvmti->DisposeEnvironment();
  }

  void SetProbes(const Java& java) {
    if (!Caveat().empty()) probes::Note(Caveat());
    if (ReturnsEarly()) state_->values.Make(java);
    state_->Publish();
    state_->Listen(JVMTI_EVENT_BREAKPOINT);
    state_->Listen(JVMTI_EVENT_CLASS_PREPARE);
    if (probes::Plan().kind == ProbeKind::kStep) state_->Listen(JVMTI_EVENT_FRAME_POP);
    const LoadedClasses all(java);
    for (jclass one : all.view()) PlaceDebugProbes(*state_, LoadedClass(java, one));
  }

  // Without callbacks no event is enabled, so every thread goes back to compiled code.
  void Remove(JNIEnv* jni) {
    if (state_ == nullptr || std::exchange(removed_, true)) return;
    is_withdrawn_ = state_->Withdraw();
    state_->jvmti->SetEventCallbacks(nullptr, 0);
    if (JvmIsDying()) return;
    state_->ClearProbes(jni);
    if (is_withdrawn_) state_->Release(jni);
  }

  std::unique_ptr<DebugState> state_;
  std::string_view obstacle_ = "--debug works only for a program that hotwick launches";
  bool armed_ = false;
  bool removed_ = false;
  bool is_withdrawn_ = false;
};

}  // namespace

bool UsesDebugEvents() {
  const wire::ProbePlan& plan = probes::Plan();
  return plan.debug != 0 && (plan.kind != ProbeKind::kInject || ReturnsEarly() || Retries());
}

std::unique_ptr<agent::EventWatcher> NewDebugProber(const Jvm& jvm, EarlyWatchers& early,
                                                    const agent::WatchContext& context) {
  return std::make_unique<DebugProber>(jvm, early, context);
}

}  // namespace hotwick::hotspot
