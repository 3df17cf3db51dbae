#include "agent/hotspot/probes/retransformer.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "agent/core/agent.h"
#include "agent/hotspot/probes/parameter_names.h"
#include "base/clock.h"

namespace hotwick::hotspot {
namespace {

using Choice = ClassEditor::Choice;

// One class that fails undoes the work for all of its batch.
constexpr size_t kBatchSize = 16;
constexpr uint64_t kWalkPatienceNs = 500 * base::kNsPerMs;

struct Batch {
  const Java& java;
  ClassEditor& editor;
  std::span<jclass> classes;
  jclass left = nullptr;  // The one that has ended the attempt.
};

constinit std::atomic<pthread_t> g_thread{};
constinit Batch* g_batch = nullptr;  // That thread's.

// Returns the new class file, in `given`, `named` or `edited`; or nothing to leave the class.
bytecode::Bytes Edit(ClassEditor& editor, const LoadedClass& running, bytecode::Bytes given,
                     bytecode::Writer& named, bytecode::Writer& edited) {
  bytecode::ClassFile file;
  const bool parsed = file.Parse(given);
  const Restoration names =
      parsed ? RestoreParameterNames(running, file, named) : Restoration::kNotNeeded;
  if (!parsed || (names == Restoration::kDone && !file.Parse(named.view()))) {
    editor.Failed(running, JVMTI_ERROR_INVALID_CLASS_FORMAT);
    return {};
  }
  const Choice choice = editor.Edit(running, file, names == Restoration::kImpossible, edited);
  if (choice == Choice::kLeave) return {};
  return choice == Choice::kEdited ? edited.view() : file.bytes();
}

void JNICALL OnClassFile(jvmtiEnv* jvmti, JNIEnv* jni, jclass java_class, jobject /*loader*/,
                         const char* name, jobject /*domain*/, jint size, const unsigned char* file,
                         jint* new_size, unsigned char** new_file) {
  if (java_class == nullptr || name == nullptr || !IsRetransforming()) return;
  Batch& batch = *g_batch;
  PrepareHook(jni);
  const LoadedClass running(batch.java, java_class);
  // A class that is loaded on the way comes with the one that is being replaced. The batch's
  // references are not valid there.
  if (running.name() != name) return;
  const auto found = std::ranges::find_if(
      batch.classes, [&](jclass one) { return jni->IsSameObject(one, java_class) != JNI_FALSE; });
  if (found == batch.classes.end()) return;
  bytecode::Writer named;
  bytecode::Writer edited;
  const bytecode::Bytes result =
      Edit(batch.editor, running, bytecode::Bytes(file, size), named, edited);
  if (result.data() == file) return;
  if (!result.empty()) {
    if (HandOver(jvmti, result, new_size, new_file)) return;
    batch.editor.Failed(running, JVMTI_ERROR_OUT_OF_MEMORY);
  }
  // A hook can refuse only by handing back what is no class file.
  batch.left = *found;
  HandOver(jvmti, std::array<uint8_t, 16>{}, new_size, new_file);
}

void Run(jvmtiEnv* jvmti, const Java& java, ClassEditor& editor, std::span<jclass> classes) {
  while (!classes.empty()) {
    Batch batch{java, editor, classes};
    g_batch = &batch;
    // The stacks of hits that still wait need the methods that are about to be freed.
    agent::WalkNow(kWalkPatienceNs);
    const jvmtiError error =
        jvmti->RetransformClasses(static_cast<jint>(classes.size()), classes.data());
    g_batch = nullptr;
    if (error == JVMTI_ERROR_NONE) return;
    if (batch.left != nullptr) {
      std::swap(*std::ranges::find(classes, batch.left), classes.back());
    } else if (classes.size() == 1) {
      editor.Failed(LoadedClass(java, classes.front()), error);
    } else {
      for (jclass& one : classes) Run(jvmti, java, editor, {&one, 1});
      return;
    }
    classes = classes.first(classes.size() - 1);
  }
}

}  // namespace

jvmtiEnv* NewRetransformingEnvironment(JavaVM* vm, jvmtiEventClassFileLoadHook hook) {
  void* environment = nullptr;
  if (vm->GetEnv(&environment, JVMTI_VERSION_1_1) != JNI_OK) return nullptr;
  auto* jvmti = static_cast<jvmtiEnv*>(environment);
  jvmtiCapabilities capabilities{};
  capabilities.can_retransform_classes = 1;
  capabilities.can_get_constant_pool = 1;
  capabilities.can_get_bytecodes = 1;
  capabilities.can_get_line_numbers = 1;
  capabilities.can_get_source_file_name = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassFileLoadHook = hook;
  if (jvmti->AddCapabilities(&capabilities) == JVMTI_ERROR_NONE &&
      jvmti->SetEventCallbacks(&callbacks, sizeof(callbacks)) == JVMTI_ERROR_NONE) {
    return jvmti;
  }
  jvmti->DisposeEnvironment();
  return nullptr;
}

// The newest environment's hook is called last, so each call makes its own.
void Retransform(const Java& java, std::span<const jclass> classes, ClassEditor& editor) {
  if (classes.empty()) return;
  jvmtiEnv* jvmti = NewRetransformingEnvironment(java.jvm.vm, OnClassFile);
  const auto set_hook = [&](jvmtiEventMode mode) {
    return jvmti->SetEventNotificationMode(mode, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, nullptr);
  };
  const jvmtiError error = jvmti == nullptr ? JVMTI_ERROR_NOT_AVAILABLE : set_hook(JVMTI_ENABLE);
  g_thread.store(pthread_self());
  while (error == JVMTI_ERROR_NONE && !classes.empty()) {
    std::array<jclass, kBatchSize> batch{};
    const size_t count = std::min(classes.size(), batch.size());
    std::ranges::copy(classes.first(count), batch.begin());
    Run(jvmti, java, editor, std::span(batch).first(count));
    classes = classes.subspan(count);
  }
  g_thread.store({});
  for (jclass one : classes) editor.Failed(LoadedClass(java, one), error);
  if (jvmti == nullptr) return;
  set_hook(JVMTI_DISABLE);
  jvmti->DisposeEnvironment();
}

bool IsRetransforming() { return g_thread.load() == pthread_self(); }

// -Xcheck:jni counts the references of the hook's caller against the hook's own room.
void PrepareHook(JNIEnv* jni) {
  constexpr jint kReferences = 64;
  if (jni->EnsureLocalCapacity(kReferences) != JNI_OK) jni->ExceptionClear();
}

bool HandOver(jvmtiEnv* jvmti, bytecode::Bytes bytes, jint* new_size, unsigned char** new_file) {
  unsigned char* copy = nullptr;
  if (jvmti->Allocate(static_cast<jlong>(bytes.size()), &copy) != JVMTI_ERROR_NONE) return false;
  std::ranges::copy(bytes, copy);
  *new_file = copy;
  *new_size = static_cast<jint>(bytes.size());
  return true;
}

}  // namespace hotwick::hotspot
