#include "agent/hotspot/exception_watcher.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <optional>
#include <utility>

#include "agent/core/agent.h"
#include "agent/core/exception_sampler.h"
#include "agent/core/redirected_imports.h"
#include "agent/hotspot/known_frames.h"
#include "agent/hotspot/open_throws.h"
#include "agent/signal/death.h"

namespace hotwick::hotspot {
namespace {

// An exception that is collected before it is looked at has lost its message.
constexpr uint64_t kLookPeriodNs = 20 * base::kNsPerMs;
constexpr int kExitWaitMs = 300;

struct Throws : base::PageAllocated {
  explicit Throws(const Jvm& jvm) : jvmti(jvm.jvmti), open(jvm) {}

  void FillAndCount(JNIEnv* jni, jobject exception);

  jvmtiEnv* jvmti;
  agent::ExceptionSampler sampler;
  OpenThrows open;
};

using Fill = void (*)(JNIEnv*, jobject);
constinit std::atomic<Fill> g_fill = nullptr;
constinit std::atomic<Throws*> g_throws = nullptr;
constinit std::atomic<uint32_t> g_users = 0;  // Of `g_throws`.

void Throws::FillAndCount(JNIEnv* jni, jobject exception) {
  // The program may have a trace filled in again. Local references last until its call returns.
  if (open.HasTrace(jni, exception)) return g_fill.load()(jni, exception);
  open.ReadPrevious(jni);
  JvmtiOwned<char> signature(jvmti);
  jvmti->GetClassSignature(jni->GetObjectClass(exception), signature.out(), nullptr);
  const auto thrown = sampler.Count(sampler.TypeNamed(TypeName(View(signature)).view()));
  uint64_t key = 0;
  if (thrown && !agent::IsAgentThread(static_cast<uint32_t>(syscall(SYS_gettid)))) {
    const KnownFrames frames(jvmti);
    key = sampler.PostOpen(thrown);
  }
  g_fill.load()(jni, exception);
  if (key == 0) return;
  open.Add(jni, key, exception, View(signature) == "Ljava/lang/NullPointerException;");
}

void JNICALL FillInStackTrace(JNIEnv* jni, jobject exception) {
  ++g_users;
  Throws* throws = g_throws.load();
  if (throws != nullptr) throws->FillAndCount(jni, exception);
  --g_users;
  if (throws == nullptr) g_fill.load()(jni, exception);
}

// Some code in libjava.so, which the JVM may have loaded locally.
void* FindLibjava() {
  void* library = dlopen("libjava.so", RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* code = dlsym(library, "Java_java_lang_Throwable_fillInStackTrace");
  dlclose(library);
  return code;
}

class ExceptionWatcher final : public JavaWatcher {
 public:
  ExceptionWatcher(const Jvm& jvm, EarlyWatchers& early, const agent::WatchContext& context)
      : JavaWatcher(jvm, early, context, "hotwick-throws") {}
  // A thread that could not attach never comes to TurnOff.
  ~ExceptionWatcher() override {
    // A debugger can hold a thread in any call into the JVM.
    [[maybe_unused]] const Throws* left = Withdraw() ? nullptr : throws_.release();
  }

 private:
  std::string_view TurnOn(JNIEnv* jni) override {
    constexpr std::string_view kUnknownJvm =
        "its JVM does not make exceptions in the usual way; record without -e exceptions";
    throws_ = std::make_unique<Throws>(jvm_);
    if (throws_ == nullptr) return "it has no memory to spare";
    void* fill = jvm_.library == nullptr ? nullptr : dlsym(jvm_.library, "JVM_FillInStackTrace");
    const void* libjava = FindLibjava();
    if (fill == nullptr || libjava == nullptr || !throws_->open.Learn(jni)) return kUnknownJvm;
    g_fill.store(reinterpret_cast<Fill>(fill));
    KnownFrames::Prepare();
    const agent::RedirectedImports::Import import{"JVM_FillInStackTrace",
                                                  reinterpret_cast<void*>(FillInStackTrace)};
    if (!redirected_.emplace(libjava, std::span(&import, 1)).ok()) return kUnknownJvm;
    g_throws.store(throws_.get());
    return {};
  }

  uint64_t Look(JNIEnv* jni) override {
    throws_->open.Look(jni, false);
    if (const uint64_t now_ns = base::MonotonicNs(); now_ns >= next_flush_ns_ || agent::IsDying()) {
      next_flush_ns_ = now_ns + Flush();
    }
    return kLookPeriodNs;
  }

  void TurnOff(JNIEnv* jni) override {
    for (int waited = 0; !Withdraw() && waited < kExitWaitMs; ++waited) usleep(1000);
    throws_->open.Look(jni, true);
    Flush();
  }

  uint64_t Flush() {
    if (!std::exchange(noted_, true)) NoteWhatIsCounted();
    if (throws_->open.SomeLostTexts()) {
      context_.Note(
          "Some exceptions lack their message or catcher, as they were collected before those "
          "could be read; their counts and stacks are not affected.");
    }
    return throws_->sampler.Flush();
  }

  // Returns whether the last thread has left `throws_`.
  bool Withdraw() {
    redirected_.reset();
    g_throws.store(nullptr);
    return g_users.load() == 0;
  }

  void NoteWhatIsCounted() const {
    context_.Note(
        "Java exceptions are counted as they are made, whether thrown once, again or never. Those "
        "without a stack trace are missed, as are stack overflows and a full heap's errors.");
    if (!jvm_.IsOn("OmitStackTraceInFastThrow")) return;
    context_.Note(
        "Where compiled code often fails on a null, an index, a cast or a division, the JVM reuses "
        "one exception, which is not counted; -XX:-OmitStackTraceInFastThrow stops that.");
  }

  std::unique_ptr<Throws> throws_;
  std::optional<agent::RedirectedImports> redirected_;
  uint64_t next_flush_ns_ = 0;
  bool noted_ = false;
};

}  // namespace

std::unique_ptr<agent::EventWatcher> NewExceptionWatcher(const Jvm& jvm, EarlyWatchers& early,
                                                         const agent::WatchContext& context) {
  return std::make_unique<ExceptionWatcher>(jvm, early, context);
}

}  // namespace hotwick::hotspot
