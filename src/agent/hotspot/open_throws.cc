#include "agent/hotspot/open_throws.h"

#include <dlfcn.h>

#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "agent/core/agent.h"
#include "agent/core/exception_sampler.h"
#include "agent/hotspot/java_strings.h"
#include "agent/hotspot/jdk_fields.h"
#include "base/hash.h"

namespace hotwick::hotspot {
namespace {

// A chunk takes about 700 bytes of the heap.
constexpr uint32_t kMostChunks = 4096;
// A constructor sets the message after the stack trace, so a missing one may yet come.
constexpr uint32_t kLooksForMessage = 64;
// Each of these allocates, and at an exit the collector may have stopped.
constexpr int kNullMessagesAtExit = 16;

}  // namespace

bool OpenThrows::Learn(JNIEnv* jni) {
  const LocalFrame frame(jni, 1);
  jclass type = jni->FindClass("java/lang/Throwable");
  if (type != nullptr) message_ = jni->GetFieldID(type, "detailMessage", "Ljava/lang/String;");
  if (message_ != nullptr) backtrace_ = jni->GetFieldID(type, "backtrace", "Ljava/lang/Object;");
  if (backtrace_ != nullptr && jvm_.java_version > 8) depth_ = jni->GetFieldID(type, "depth", "I");
  jni->ExceptionClear();
  depth_on_8_ =
      reinterpret_cast<decltype(depth_on_8_)>(dlsym(jvm_.library, "JVM_GetStackTraceDepth"));
  describe_null_ =
      reinterpret_cast<decltype(describe_null_)>(dlsym(jvm_.library, "JVM_GetExtendedNPEMessage"));
  return backtrace_ != nullptr;
}

OpenThrows::Newest& OpenThrows::NewestOf(JNIEnv* jni) {
  return newest_[base::Hash(reinterpret_cast<uintptr_t>(jni)) % newest_.size()];
}

void OpenThrows::ReadPrevious(JNIEnv* jni) {
  Newest& newest = NewestOf(jni);
  if (!newest.is_there.load(std::memory_order_relaxed)) return;
  Open open;
  {
    const base::Mutex::Lock lock(mutex_);
    if (!newest.is_there.exchange(false)) return;
    open = newest.open;
  }
  ReadMessage(jni, open);
  Queue(jni, open, nullptr);
}

void OpenThrows::Add(JNIEnv* jni, uint64_t key, jobject exception, bool of_null) {
  Open open{.key = key,
            .exception = NewWeak(jni, exception),
            .of_null = of_null && describe_null_ != nullptr};
  if (open.exception != nullptr) open.type = NewWeak(jni, jni->GetObjectClass(exception));
  if (open.type == nullptr) return Close(jni, open);
  KeepBacktrace(jni, exception, open);
  Queue(jni, open, &NewestOf(jni));
}

void OpenThrows::Queue(JNIEnv* jni, Open open, Newest* newest) {
  {
    const base::Mutex::Lock lock(mutex_);
    if (!ended_ && newest != nullptr && !newest->is_there.exchange(true)) {
      newest->open = open;
      return;
    }
    if (!ended_ && earlier_.Push(open)) return;
  }
  lost_texts_.store(true);
  Close(jni, open);
}

void OpenThrows::KeepBacktrace(JNIEnv* jni, jobject exception, Open& open) {
  if (depth_ == nullptr && depth_on_8_ == nullptr) return;
  const jint depth =
      depth_ != nullptr ? jni->GetIntField(exception, depth_) : depth_on_8_(jni, exception);
  open.chunks = static_cast<uint32_t>(depth / Catchers::kChunkFrames) + 1;
  if (kept_chunks_.fetch_add(open.chunks) + open.chunks > kMostChunks) {
    return DropBacktrace(jni, open);
  }
  open.backtrace = jni->NewGlobalRef(jni->GetObjectField(exception, backtrace_));
}

void OpenThrows::DropBacktrace(JNIEnv* jni, Open& open) {
  if (open.backtrace != nullptr) jni->DeleteGlobalRef(std::exchange(open.backtrace, nullptr));
  kept_chunks_ -= std::exchange(open.chunks, 0);
}

void OpenThrows::Look(JNIEnv* jni, bool last) {
  std::array<Open, std::tuple_size_v<decltype(newest_)>> newest;
  size_t count = 0;
  {
    const base::Mutex::Lock lock(mutex_);
    ended_ |= last;
    taken_.Swap(earlier_);
    for (Newest& one : newest_) {
      if (one.is_there.load() && one.is_there.exchange(false)) newest[count++] = one.open;
    }
  }
  const std::array<std::span<Open>, 2> fresh{std::span(newest).first(count),
                                             std::span(taken_.data(), taken_.size())};
  // First what a collection would take away.
  for (const std::span<Open> some : fresh) {
    for (Open& open : some) ReadMessage(jni, open);
  }

  size_t kept = 0;
  for (Open& open : silent_) {
    const bool is_due = std::has_single_bit(++open.looks) || last;
    if (is_due && (!ReadMessage(jni, open) || last || open.looks == kLooksForMessage)) {
      Close(jni, open);
    } else {
      silent_[kept++] = open;
    }
  }
  silent_.Truncate(kept);

  for (const std::span<Open> some : fresh) {
    for (Open& open : some) {
      DescribeNull(jni, open);
      FindCatcher(jni, open);
      CloseOrKeep(jni, open, last);
    }
  }
  taken_.Clear();
}

void OpenThrows::CloseOrKeep(JNIEnv* jni, Open& open, bool last) {
  if (open.message == nullptr && !last) {
    if (silent_.Push(open)) return;
    lost_texts_.store(true);
  }
  Close(jni, open);
}

// Returns whether a message may yet come.
bool OpenThrows::ReadMessage(JNIEnv* jni, Open& open) const {
  if (open.message != nullptr) return false;
  const Local exception(jni, jni->NewLocalRef(open.exception));
  if (exception.get() == nullptr) return false;
  open.was_read = true;
  open.message = Copy(ReadTextField(jni, exception.get(), message_));
  return open.message == nullptr;
}

// From JDK 14 on, the JVM says what was null only when it is asked.
void OpenThrows::DescribeNull(JNIEnv* jni, Open& open) {
  if (!open.of_null || !ReadMessage(jni, open)) return;
  const Local exception(jni, jni->NewLocalRef(open.exception));
  if (exception.get() == nullptr) return;
  open.of_null = false;
  if (agent::SessionIsEnding() && ++null_messages_at_exit_ > kNullMessagesAtExit) return;
  jstring described = describe_null_(jni, exception.get());
  jni->ExceptionClear();
  open.message = Copy(TakeText(jni, described));
}

void OpenThrows::FindCatcher(JNIEnv* jni, Open& open) {
  const Local type(jni, jni->NewLocalRef(open.type));
  Local backtrace(jni, jni->NewLocalRef(open.backtrace));
  DropBacktrace(jni, open);
  if (backtrace.get() == nullptr) {
    const Local exception(jni, jni->NewLocalRef(open.exception));
    if (exception.get() == nullptr) return lost_texts_.store(true);
    backtrace.Reset(jni->GetObjectField(exception.get(), backtrace_));
  }
  if (type.get() == nullptr) return;
  open.catcher = Copy(catchers_.Find(jni, static_cast<jclass>(type.get()), backtrace.get()));
}

void OpenThrows::Close(JNIEnv* jni, Open& open) {
  const JvmtiOwned message(jvm_.jvmti, open.message);
  const JvmtiOwned catcher(jvm_.jvmti, open.catcher);
  agent::ExceptionSampler::Close(open.key, View(message), View(catcher));
  if (open.message == nullptr && (!open.was_read || open.of_null)) lost_texts_.store(true);
  DropBacktrace(jni, open);
  for (jweak reference : {open.exception, open.type}) {
    if (reference != nullptr) jni->DeleteWeakGlobalRef(reference);
  }
}

// Null for an empty text.
char* OpenThrows::Copy(const Name& text) const {
  unsigned char* memory = nullptr;
  if (text.empty() ||
      jvm_.jvmti->Allocate(static_cast<jlong>(text.size()) + 1, &memory) != JVMTI_ERROR_NONE) {
    return nullptr;
  }
  return static_cast<char*>(std::memcpy(memory, text.c_str(), text.size() + 1));
}

}  // namespace hotwick::hotspot
