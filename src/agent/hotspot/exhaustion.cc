#include "agent/hotspot/exhaustion.h"

#include <pthread.h>
#include <stdio_ext.h>

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>

#include "agent/core/agent.h"
#include "agent/core/out_of_memory.h"
#include "agent/hotspot/known_frames.h"
#include "base/clock.h"

namespace hotwick::hotspot {
namespace {

using Import = agent::RedirectedImports::Import;

// The thread that last locked stdout for a log line, and left its buffer empty.
constinit std::atomic<pthread_t> g_logger = {};

std::string_view ResourceOf(std::string_view description) {
  const auto has = [&](std::string_view words) {
    return description.find(words) != std::string_view::npos;
  };
  if (has("heap space") || has("GC overhead")) return "heap";
  if (has("Metaspace") || has("class space")) return "metaspace";
  if (has("native thread")) return "threads";
  return has("array size") ? "array size" : "memory";
}

std::string_view FirstText(va_list arguments) {
  va_list copy;
  va_copy(copy, arguments);
  const char* text = va_arg(copy, const char*);
  va_end(copy);
  return text == nullptr ? "" : text;
}

// The log flushes after each line anyway, so this changes no order.
void LockLog(FILE* stream) {
  flockfile(stream);
  if (stream != stdout) return;
  if (__fpending(stream) != 0) (void)std::fflush(stream);
  g_logger.store(pthread_self());
}

int PrintLog(FILE* stream, const char* format, va_list arguments) {
  // All that is pending is the line's own decorations. With none, they may have been printed.
  if (stream == stdout && g_logger.load() == pthread_self() && __fpending(stream) != 0 &&
      std::string_view{format} == "%s\n" &&
      FirstText(arguments).starts_with("Posting Resource Exhausted event")) {
    __fpurge(stream);
    return 0;
  }
  return std::vfprintf(stream, format, arguments);
}

int PrintLogChecked(FILE* stream, int /*flag*/, const char* format, va_list arguments) {
  return PrintLog(stream, format, arguments);
}

// The thread is inside the JVM, so it may not call JVMTI.
int Format(char* text, size_t size, const char* format, va_list arguments) {
  const std::string_view words = format;
  if (words == "Terminating due to java.lang.OutOfMemoryError: %s" ||
      words == "Aborting due to java.lang.OutOfMemoryError: %s") {
    const std::string_view description = FirstText(arguments);
    agent::ReportOutOfMemory(ResourceOf(description), description);
    agent::WalkNow(base::kNsPerSecond / 2);
  }
  return std::vsnprintf(text, size, format, arguments);
}

int FormatChecked(char* text, size_t size, int /*flag*/, size_t /*room*/, const char* format,
                  va_list arguments) {
  return Format(text, size, format, arguments);
}

}  // namespace

void OnResourceExhausted(jvmtiEnv* jvmti, jint flags, const char* description) {
  if (!agent::WatchesOutOfMemory()) return;
  const std::string_view message = description == nullptr ? "" : description;
  const bool threads = (flags & JVMTI_RESOURCE_EXHAUSTED_THREADS) != 0;
  const KnownFrames frames(jvmti);
  agent::ReportOutOfMemory(threads ? "threads" : ResourceOf(message), message);
}

ExhaustionImports::ExhaustionImports(const Jvm& jvm) {
  const void* libjvm = reinterpret_cast<const void*>(jvm.vm->functions->GetEnv);
  if (jvm.java_version > 8) {
    log_.emplace(libjvm,
                 std::array{Import{"flockfile", reinterpret_cast<void*>(LockLog)},
                            Import{"vfprintf", reinterpret_cast<void*>(PrintLog)},
                            Import{"__vfprintf_chk", reinterpret_cast<void*>(PrintLogChecked)}});
  }
  if (jvm.IsOn("ExitOnOutOfMemoryError") || jvm.IsOn("CrashOnOutOfMemoryError")) {
    last_words_.emplace(
        libjvm, std::array{Import{"vsnprintf", reinterpret_cast<void*>(Format)},
                           Import{"__vsnprintf_chk", reinterpret_cast<void*>(FormatChecked)}});
  }
}

}  // namespace hotwick::hotspot
