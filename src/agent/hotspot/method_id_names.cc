#include "agent/hotspot/method_id_names.h"

#include <algorithm>
#include <span>

#include "agent/hotspot/agent_threads.h"
#include "agent/hotspot/java_names.h"

namespace hotwick::hotspot {

void AskForSources(jvmtiEnv* jvmti) {
  jvmtiCapabilities capabilities{};
  capabilities.can_get_line_numbers = 1;
  capabilities.can_get_source_file_name = 1;
  jvmti->AddCapabilities(&capabilities);
}

MethodIdNames::~MethodIdNames() {
  if (attached_) jvm_.vm->DetachCurrentThread();
}

template <typename Use>
auto MethodIdNames::WithRing(Use use) {
  if (ring_ == nullptr) return use();
  const base::Mutex::Lock lock(*ring_);
  return use();
}

wire::FrameId MethodIdNames::Frame(const CallFrame& frame) {
  // A negative index is the method's entry, or a native method, which has no lines.
  const auto source = lines_.Find(TableOf(frame.method), std::max(frame.bytecode_index, 0));
  return WithRing(
      [&] { return names_.Frame(source.symbol, wire::CodeForm::kUnknown, 0, source.line); });
}

LineTables::Table MethodIdNames::TableOf(void* method) {
  const auto key = reinterpret_cast<uintptr_t>(method);
  const bool renewed = names_.RenewedSince(renewals_);
  if (const LineTables::Table* known = tables_.Find(key); known != nullptr && !renewed) {
    return *known;
  }
  if (renewed || tables_.full() || lines_.full()) {
    tables_.Clear();
    lines_.Clear();
  }
  const LineTables::Table table = Ask(static_cast<jmethodID>(method));
  if (table.symbol != wire::SymbolId::kNone) tables_.Put(key, table);
  return table;
}

bool MethodIdNames::Attach() {
  if (jni_ != nullptr) return true;
  void* jni = nullptr;
  const bool is_java_thread = jvm_.vm->GetEnv(&jni, JNI_VERSION_1_6) == JNI_OK;
  jni_ = is_java_thread ? static_cast<JNIEnv*>(jni) : AttachAgentThread(jvm_.vm, "hotwick-walker");
  attached_ = !is_java_thread && jni_ != nullptr;
  return jni_ != nullptr;
}

LineTables::Table MethodIdNames::Ask(jmethodID method) {
  if (method == nullptr || !Attach()) return {};
  jvmtiEnv* jvmti = jvm_.jvmti;
  const LocalFrame frame(jni_, 1);
  jclass holder = nullptr;
  JvmtiOwned<char> signature(jvmti);
  JvmtiOwned<char> name(jvmti);
  if (jvmti->GetMethodDeclaringClass(method, &holder) != JVMTI_ERROR_NONE ||
      jvmti->GetClassSignature(holder, signature.out(), nullptr) != JVMTI_ERROR_NONE ||
      jvmti->GetMethodName(method, name.out(), nullptr, nullptr) != JVMTI_ERROR_NONE) {
    return {};
  }
  jint count = 0;
  JvmtiOwned<jvmtiLineNumberEntry> rows(jvmti);
  if (jvmti->GetLineNumberTable(method, &count, rows.out()) != JVMTI_ERROR_NONE) count = 0;
  for (const jvmtiLineNumberEntry& row : std::span(rows.get(), count)) {
    lines_.AddRow(static_cast<uint16_t>(row.start_location),
                  static_cast<uint16_t>(row.line_number));
  }
  JvmtiOwned<char> file(jvmti);
  JvmtiOwned<char> extension(jvmti);
  jvmti->GetSourceFileName(holder, file.out());
  jvmti->GetSourceDebugExtension(holder, extension.out());
  return WithRing([&] {
    return lines_.EndTable(FrameName(ClassInSignature(View(signature)), View(name)).view(),
                           {View(file), View(extension)});
  });
}

}  // namespace hotwick::hotspot
