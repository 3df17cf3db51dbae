#pragma once

// Hears when the JVM runs out of something, and keeps that from showing in the program's output.

#include <jvmti.h>

#include <optional>

#include "agent/core/redirected_imports.h"
#include "agent/hotspot/jvm.h"

namespace hotwick::hotspot {

// The callback of JVMTI's ResourceExhausted.
void OnResourceExhausted(jvmtiEnv* jvmti, jint flags, const char* description);

// While that event is on, the JVM logs each one to its standard output; this takes the line back.
// And an option that ends the JVM at such an error does so before the event, so this hears that.
class ExhaustionImports {
 public:
  explicit ExhaustionImports(const Jvm& jvm);

 private:
  std::optional<agent::RedirectedImports> log_;
  std::optional<agent::RedirectedImports> last_words_;
};

}  // namespace hotwick::hotspot
