#include "agent/hotspot/probes/loaded_class.h"

#include <dlfcn.h>

#include <atomic>

#include "agent/hotspot/jdk_fields.h"
#include "agent/hotspot/probes/injected_values.h"
#include "base/hash.h"

namespace hotwick::hotspot {

Name DottedName(std::string_view class_name) {
  Name name = FrameName(class_name, {});
  if (!name.empty()) name.Truncate(name.size() - 1);
  return name;
}

Name SourcePath(std::string_view class_name, std::string_view source_file) {
  Name path;
  if (source_file.empty()) return path;
  AppendUtf8(path, base::Head(class_name, class_name.rfind('/') + 1));
  AppendUtf8(path, source_file);
  return path;
}

uint64_t ClassKey(jvmtiEnv* jvmti, std::string_view class_name, jobject loader) {
  jint hash = 0;
  if (loader != nullptr) jvmti->GetObjectHashCode(loader, &hash);
  return base::HashText(class_name, hash) | 1;
}

LoadedClass::LoadedClass(const Java& java, jclass java_class)
    : java_(java), class_(java_class), signature_(java.jvmti) {
  java.jvmti->GetClassSignature(java_class, signature_.out(), nullptr);
  if (View(signature_).starts_with('L')) name_ = ClassInSignature(View(signature_));
}

jobject LoadedClass::Loader() const {
  jobject loader = nullptr;
  java_.jvmti->GetClassLoader(class_, &loader);
  return loader;
}

uint64_t LoadedClass::Key() const {
  const Local loader(java_.jni, Loader());
  return ClassKey(java_.jvmti, name_, loader.get());
}

Name LoadedClass::Source() const {
  JvmtiOwned<char> file(java_.jvmti);
  java_.jvmti->GetSourceFileName(class_, file.out());
  return SourcePath(name_, View(file));
}

bool LoadedClass::IsLinked() const {
  jint status = 0;
  java_.jvmti->GetClassStatus(class_, &status);
  return (status & JVMTI_CLASS_STATUS_PREPARED) != 0;
}

// Neither JNI nor JVMTI can link a class and no more. Listing its public fields comes nearest.
bool LoadedClass::Link() const {
  using ListFields = jobjectArray (*)(JNIEnv*, jclass, jboolean public_only);
  if (IsLinked()) return true;
  const auto list =
      reinterpret_cast<ListFields>(dlsym(java_.jvm.library, "JVM_GetClassDeclaredFields"));
  if (list == nullptr) return false;
  const LocalFrame frame(java_.jni, 1);
  list(java_.jni, class_, JNI_TRUE);
  java_.jni->ExceptionClear();
  return IsLinked();
}

// JDK 8 calls its anonymous classes modifiable, though they are not. Their names end with a number.
bool LoadedClass::IsHidden() const {
  jboolean modifiable = JNI_FALSE;
  java_.jvmti->IsModifiableClass(class_, &modifiable);
  const std::string_view last_part = base::Tail(name_, name_.rfind('/') + 1);
  return modifiable == JNI_FALSE ||
         last_part.find_first_not_of("0123456789") == std::string_view::npos;
}

bool LoadedPool::Read(const LoadedClass& loaded) {
  constexpr uint32_t kMagic = 0xcafebabe;
  // An anonymous class may have objects for constants, and JDK 8 crashes as it writes those out.
  constexpr int kFirstJdkWithoutThem = 17;
  if (loaded.java().jvm.java_version < kFirstJdkWithoutThem && loaded.IsHidden()) return false;
  jvmtiEnv* jvmti = loaded.java().jvmti;
  jint count = 0;
  jint size = 0;
  JvmtiOwned<unsigned char> pool(jvmti);
  if (jvmti->GetConstantPool(loaded.get(), &count, &size, pool.out()) != JVMTI_ERROR_NONE) {
    return false;
  }
  bytes_.Clear();
  bytes_.U4(kMagic);
  bytes_.U4(bytecode::kOldestVersion);
  bytes_.U2(count + 2);
  bytes_.Append(bytecode::Bytes(pool.get(), size));
  // JVMTI does not say which constant is the class itself, so it gets a new one.
  bytes_.U1(static_cast<size_t>(bytecode::Tag::kUtf8));
  bytes_.U2(loaded.name().size());
  bytes_.Append(loaded.name());
  bytes_.U1(static_cast<size_t>(bytecode::Tag::kClass));
  bytes_.U2(count);
  // The access, the class, its base, and the counts of interfaces, fields, methods and attributes.
  for (const jint number : {0, count + 1, 0, 0, 0, 0, 0}) bytes_.U2(number);
  return bytes_.ok() && file_.Parse(bytes_.view());
}

jclass LoadClass(const Java& java, jstring name, jobject loader) {
  JNIEnv* jni = java.jni;
  const Local type(jni, jni->FindClass("java/lang/Class"));
  if (java.Threw()) return nullptr;
  auto* class_class = static_cast<jclass>(type.get());
  jmethodID for_name = jni->GetStaticMethodID(
      class_class, "forName", "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
  if (java.Threw()) return nullptr;
  jobject found = jni->CallStaticObjectMethod(class_class, for_name, name, JNI_FALSE, loader);
  return java.Threw() ? nullptr : static_cast<jclass>(found);
}

jclass FindLoadedClass(const Java& java, std::string_view class_name, jobject loader) {
  using Find = jclass (*)(JNIEnv*, jobject loader, jstring name);
  static constinit std::atomic<Find> find = nullptr;
  if (find.load() == nullptr) {
    find = reinterpret_cast<Find>(dlsym(java.jvm.library, "JVM_FindLoadedClass"));
  }
  // NewStringUTF takes only modified UTF-8, and the user's names are plain.
  const Local name(java.jni, NewString(java, class_name));
  if (name.get() == nullptr || find.load() == nullptr) return nullptr;
  jclass found = find.load()(java.jni, loader, static_cast<jstring>(name.get()));
  return java.Threw() ? nullptr : found;
}

jobject SystemLoader(const Java& java) {
  JNIEnv* jni = java.jni;
  const Local type(jni, jni->FindClass("java/lang/ClassLoader"));
  if (java.Threw()) return nullptr;
  auto* loader_class = static_cast<jclass>(type.get());
  jmethodID get =
      jni->GetStaticMethodID(loader_class, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
  if (java.Threw()) return nullptr;
  jobject loader = jni->CallStaticObjectMethod(loader_class, get);
  return java.Threw() ? nullptr : loader;
}

jclass CallerOfBridge(jvmtiEnv* jvmti) {
  jmethodID method = nullptr;
  jlocation location = 0;
  jclass caller = nullptr;
  if (jvmti->GetFrameLocation(nullptr, 1, &method, &location) == JVMTI_ERROR_NONE) {
    jvmti->GetMethodDeclaringClass(method, &caller);
  }
  return caller;
}

}  // namespace hotwick::hotspot
