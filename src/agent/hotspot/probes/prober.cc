#include "agent/hotspot/probes/prober.h"

#include <utility>

#include "agent/hotspot/probes/bridge_natives.h"
#include "agent/hotspot/probes/class_sweep.h"
#include "agent/hotspot/probes/load_hook.h"
#include "agent/hotspot/probes/member_names.h"
#include "agent/hotspot/probes/probe_state.h"
#include "agent/hotspot/probes/removal.h"
#include "agent/hotspot/probes/retransformer.h"
#include "agent/hotspot/probes/unmatched.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using wire::FaultKind;
using wire::ProbeKind;

constexpr uint64_t kLookPeriodNs = 100 * base::kNsPerMs;

bool Injects(FaultKind fault) {
  return probes::Plan().kind == ProbeKind::kInject && probes::Plan().fault.kind == fault;
}

class WeavingProber final : public JavaWatcher {
 public:
  WeavingProber(const Jvm& jvm, EarlyWatchers& early, const agent::WatchContext& context)
      : JavaWatcher(jvm, early, context, "hotwick-probe") {}
  // A thread that could not attach never comes to TurnOff.
  ~WeavingProber() override {
    if (state_ != nullptr && !state_->Withdraw()) {
      [[maybe_unused]] const ProbeState* left = state_.release();
    }
  }

 private:
  // A JVM that knows from its start that classes may be replaced tracks what each compiled method
  // contains. Any other must discard all of them the first time.
  void BeforeJvm() override {
    launched_ = true;
    jvmti_ = NewRetransformingEnvironment(jvm_.vm, OnClassFileLoad);
  }

  std::string_view TurnOn(JNIEnv* jni) override {
    const OwnCalls own(jni);
    if (launched_) SetProbes(jni);
    return {};
  }

  uint64_t Look(JNIEnv* jni) override {
    const OwnCalls own(jni);
    if (!std::exchange(armed_, true)) {
      if (!launched_) SetProbes(jni);
      if (is_set_) Explain(jni);
      probes::Armed();
    } else if (!probes::Live()) {
      Remove(jni);
    } else if (is_set_ && IsTimeToSweep()) {
      SweepClasses(*state_, jni);
    }
    return kLookPeriodNs;
  }

  void TurnOff(JNIEnv* jni) override {
    const OwnCalls own(jni);
    if (is_set_ && probes::Plan().wait != 0) {
      state_->lines.RefuseIfLacking();
      OfferLoadedNames(state_->On(jni));
    }
    Remove(jni);
    if (state_ != nullptr) {
      if (!state_->Withdraw()) return;
      state_->Release(jni);
      state_.reset();
    }
    if (jvmti_ != nullptr) jvmti_->DisposeEnvironment();
  }

  void SetProbes(JNIEnv* jni) {
    const std::string_view why = HookLoading(jni);
    is_set_ = why.empty();
    if (is_set_) return SweepClasses(*state_, jni);
    for (const auto& pattern : Patterns()) probes::Refuse(pattern.view(), why);
  }

  std::string_view HookLoading(JNIEnv* jni) {
    constexpr std::string_view kUnable = "this JVM does not let an agent rewrite classes";
    if (Injects(FaultKind::kRetry)) return "--retry needs a program that is launched with --debug";
    if (jvmti_ == nullptr) jvmti_ = NewRetransformingEnvironment(jvm_.vm, OnClassFileLoad);
    if (jvmti_ == nullptr) return kUnable;
    state_ = std::make_unique<ProbeState>(jvm_, jvmti_);
    if (state_ == nullptr) return "the process has no memory to spare";
    const Java java = state_->On(jni);
    if (!DefineBridge(java)) {
      return "the JVM would not define the class that probes call; another copy of hotwick may "
             "have done so";
    }
    TakeMissedCalls(jni);
    if (Injects(FaultKind::kReturn)) state_->values.Make(java);
    if (Injects(FaultKind::kThrow)) state_->exceptions.Prepare(java);
    state_->Publish();
    return SetHook(JVMTI_ENABLE) ? std::string_view() : kUnable;
  }

  bool SetHook(jvmtiEventMode mode) {
    return jvmti_->SetEventNotificationMode(mode, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, nullptr) ==
           JVMTI_ERROR_NONE;
  }

  void Explain(JNIEnv* jni) {
    if (probes::Plan().kind == ProbeKind::kWatch) {
      probes::Note(
          "Accesses by reflection, Unsafe, a VarHandle, an atomic updater or JNI are not seen; "
          "--debug sees those of reflection and JNI.");
    }
    if (HookMissesArchive()) {
      probes::Note(
          "A class of JDK 8's shared archive is probed up to a second after it is loaded.");
    }
    if (launched_) return;
    probes::Note("Calls that are already running are not seen.");
    if (probes::Plan().wait != 0) return;
    const Java java = state_->On(jni);
    if (!ExpectUnloadedClasses(java, state_->lines)) state_->lines.RefuseIfLacking();
    OfferLoadedNames(java);
  }

  bool HookMissesArchive() const { return jvm_.java_version == 8 && jvm_.IsOn("UseSharedSpaces"); }

  // A class that was half loaded when the hook was set has passed it, and was not listed yet.
  bool IsTimeToSweep() {
    constexpr uint32_t kLooksInSecond = base::kNsPerSecond / kLookPeriodNs;
    ++looks_;
    if (HookMissesArchive() && looks_ % kLooksInSecond == 0) return true;
    return !launched_ && (looks_ == 1 || looks_ == kLooksInSecond);
  }

  void Remove(JNIEnv* jni) {
    if (!is_set_ || std::exchange(removed_, true)) return;
    if (!JvmIsDying()) RemoveProbes(*state_, jni);
    SetHook(JVMTI_DISABLE);
    if (const uint32_t missed = TakeMissedCalls(jni)) {
      Name note;
      note.Append("At least ").AppendNumber(missed);
      probes::Note(note.Append(" calls are not counted, as their stack was full.").view());
    }
  }

  jvmtiEnv* jvmti_ = nullptr;
  std::unique_ptr<ProbeState> state_;
  bool launched_ = false;
  bool is_set_ = false;
  bool armed_ = false;
  bool removed_ = false;
  uint32_t looks_ = 0;
};

}  // namespace

std::unique_ptr<agent::EventWatcher> NewWeavingProber(const Jvm& jvm, EarlyWatchers& early,
                                                      const agent::WatchContext& context) {
  return std::make_unique<WeavingProber>(jvm, early, context);
}

}  // namespace hotwick::hotspot
