#pragma once

// Has the JVM replace the code of loaded classes.

#include <cstdint>
#include <span>

#include "agent/hotspot/probes/loaded_class.h"

namespace hotwick::hotspot {

class ClassEditor {
 public:
  enum class Choice : uint8_t {
    kEdited,   // To what `out` holds.
    kAsGiven,  // To `file`.
    kLeave,    // The class stays as it runs, and so does its compiled code.
  };

  // `file` has passed through all other agents, and `lost_names` says that it would cost reflection
  // the names of parameters. A class may be asked for more than once.
  virtual Choice Edit(const LoadedClass& running, const bytecode::ClassFile& file, bool lost_names,
                      bytecode::Writer& out) = 0;
  virtual void Failed(const LoadedClass& running, jvmtiError error) = 0;

 protected:
  ~ClassEditor() = default;
};

// A new environment that can retransform classes and read their code; or null.
jvmtiEnv* NewRetransformingEnvironment(JavaVM* vm, jvmtiEventClassFileLoadHook hook);

// One thread at a time may call it. It stops the program once for several classes.
void Retransform(const Java& java, std::span<const jclass> classes, ClassEditor& editor);

// For other hooks: whether the calling thread is in Retransform.
bool IsRetransforming();

// For a hook, before it uses JNI.
void PrepareHook(JNIEnv* jni);
// For a hook. False if memory ran out.
bool HandOver(jvmtiEnv* jvmti, bytecode::Bytes bytes, jint* new_size, unsigned char** new_file);

}  // namespace hotwick::hotspot
