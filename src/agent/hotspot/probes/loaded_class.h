#pragma once

// What JVMTI tells of the classes that are loaded.

#include <cstdint>
#include <span>
#include <string_view>

#include "agent/hotspot/java_names.h"
#include "agent/hotspot/jvm.h"
#include "agent/hotspot/jvm_lists.h"
#include "rewrite/bytecode/class_file.h"

namespace hotwick::hotspot {

// The calling thread's way into the JVM. `jvmti` is the prober's own environment.
struct Java {
  const Jvm& jvm;
  jvmtiEnv* jvmti;
  JNIEnv* jni;

  // Whether the last call threw. The exception is dropped.
  bool Threw() const {
    if (jni->ExceptionCheck() == JNI_FALSE) return false;
    jni->ExceptionClear();
    return true;
  }
};

// "java.util.HashMap" from "java/util/HashMap".
Name DottedName(std::string_view class_name);
// "com/shop/Cart.java" from "com/shop/Cart$Line" and "Cart.java"; empty without a file.
Name SourcePath(std::string_view class_name, std::string_view source_file);
// Tells a class from its namesakes in other loaders, but for a rare clash. It is never 0.
uint64_t ClassKey(jvmtiEnv* jvmti, std::string_view class_name, jobject loader);

class LoadedClass {
 public:
  LoadedClass(const Java& java, jclass java_class);

  const Java& java() const { return java_; }
  jclass get() const { return class_; }
  // As in a class file; empty for an array or a primitive type.
  std::string_view name() const { return name_; }
  jobject Loader() const;  // A local reference, or null.
  uint64_t Key() const;
  Name Source() const;
  bool IsLinked() const;
  // Links it, as a retransformation would, without initialising it. That can run class loaders.
  bool Link() const;
  bool IsHidden() const;

  // Calls visit(jmethodID, const bytecode::Member&), with the access, the name and the descriptor.
  // A class that is not linked has no members.
  template <typename Visit>
  void ForEachMethod(Visit visit) const {
    jvmtiEnv* jvmti = java_.jvmti;
    jint count = 0;
    JvmtiOwned<jmethodID> methods(jvmti);
    if (jvmti->GetClassMethods(class_, &count, methods.out()) != JVMTI_ERROR_NONE) return;
    for (jmethodID method : std::span(methods.get(), count)) {
      JvmtiOwned<char> name(jvmti);
      JvmtiOwned<char> descriptor(jvmti);
      jint access = 0;
      // The JVM may have died meanwhile.
      if (jvmti->GetMethodName(method, name.out(), descriptor.out(), nullptr) != JVMTI_ERROR_NONE ||
          jvmti->GetMethodModifiers(method, &access) != JVMTI_ERROR_NONE) {
        continue;
      }
      visit(method, bytecode::Member{static_cast<uint16_t>(access), View(name), View(descriptor)});
    }
  }

  // Calls visit(const bytecode::Member&, bytecode::Bytes instructions) for each that has code.
  template <typename Visit>
  void ForEachCode(Visit visit) const {
    ForEachMethod([&](jmethodID id, const bytecode::Member& method) {
      jint size = 0;
      JvmtiOwned<unsigned char> code(java_.jvmti);
      if (java_.jvmti->GetBytecodes(id, &size, code.out()) != JVMTI_ERROR_NONE) return;
      visit(method, bytecode::Bytes(code.get(), size));
    });
  }

  // Calls visit(name).
  template <typename Visit>
  void ForEachField(Visit visit) const {
    jvmtiEnv* jvmti = java_.jvmti;
    jint count = 0;
    JvmtiOwned<jfieldID> fields(jvmti);
    if (jvmti->GetClassFields(class_, &count, fields.out()) != JVMTI_ERROR_NONE) return;
    for (jfieldID field : std::span(fields.get(), count)) {
      JvmtiOwned<char> name(jvmti);
      if (jvmti->GetFieldName(class_, field, name.out(), nullptr, nullptr) == JVMTI_ERROR_NONE) {
        visit(View(name));
      }
    }
  }

 private:
  const Java& java_;
  jclass class_;
  JvmtiOwned<char> signature_;
  std::string_view name_;
};

// All classes, which stay loaded for as long as this lasts.
class LoadedClasses {
 public:
  explicit LoadedClasses(const Java& java)
      : all_(AllClasses(java.jvmti, java.jni)), kept_(all_.view()) {}

  std::span<const jclass> view() const { return kept_; }

  // Leaves in the view those for which test(const LoadedClass&) holds. It is asked once, in order.
  template <typename Test>
  void KeepIf(const Java& java, Test test) {
    size_t count = 0;
    for (jclass one : view()) {
      if (test(LoadedClass(java, one))) kept_[count++] = one;
    }
    kept_ = kept_.first(count);
  }

 private:
  JvmList<jclass> all_;
  std::span<jclass> kept_;
};

// A loaded class's constant pool, as a class file without members.
class LoadedPool {
 public:
  [[nodiscard]] bool Read(const LoadedClass& loaded);
  const bytecode::ClassFile& file() const { return file_; }

 private:
  bytecode::Writer bytes_;
  bytecode::ClassFile file_;
};

// These two give a local reference or null, and initialise nothing. The first takes a name as
// Class.forName does, and may run the loader. The second finds only what the loader has been asked
// for already, by its name in class files.
jclass LoadClass(const Java& java, jstring name, jobject loader);
jclass FindLoadedClass(const Java& java, std::string_view class_name, jobject loader);
// A local reference, or null.
jobject SystemLoader(const Java& java);

// The class of the method that has called the bridge, as a local reference; or null.
jclass CallerOfBridge(jvmtiEnv* jvmti);

}  // namespace hotwick::hotspot
