#include "agent/hotspot/probes/class_resources.h"

#include <array>

#include "agent/hotspot/probes/injected_values.h"

namespace hotwick::hotspot {
namespace {

jmethodID MethodOf(const Java& java, jobject object, const char* name, const char* descriptor) {
  jmethodID method = java.jni->GetMethodID(java.jni->GetObjectClass(object), name, descriptor);
  return java.Threw() ? nullptr : method;
}

}  // namespace

bool ClassResource::Read(const Java& java, jobject loader, std::string_view class_name) {
  const LocalFrame frame(java.jni, 16);
  bytes_.Clear();
  if (loader == nullptr) loader = SystemLoader(java);
  if (loader == nullptr) return false;
  jmethodID open =
      MethodOf(java, loader, "getResourceAsStream", "(Ljava/lang/String;)Ljava/io/InputStream;");
  jstring path = NewString(java, Name().Append(class_name).Append(".class").view());
  if (open == nullptr || path == nullptr) return false;
  jobject stream = java.jni->CallObjectMethod(loader, open, path);
  if (java.Threw() || stream == nullptr) return false;
  ReadAll(java, stream);
  if (jmethodID close = MethodOf(java, stream, "close", "()V")) {
    java.jni->CallVoidMethod(stream, close);
    java.Threw();
  }
  return bytes_.ok() && file_.Parse(bytes_.view());
}

void ClassResource::ReadAll(const Java& java, jobject stream) {
  std::array<uint8_t, 4096> piece;
  jmethodID read = MethodOf(java, stream, "read", "([B)I");
  jbyteArray buffer = java.jni->NewByteArray(piece.size());
  if (java.Threw() || read == nullptr) return;
  while (bytes_.ok()) {
    const jint count = java.jni->CallIntMethod(stream, read, buffer);
    if (java.Threw() || count <= 0 || static_cast<size_t>(count) > piece.size()) return;
    java.jni->GetByteArrayRegion(buffer, 0, count, reinterpret_cast<jbyte*>(piece.data()));
    bytes_.Append(bytecode::Bytes(piece).first(count));
  }
}

}  // namespace hotwick::hotspot
