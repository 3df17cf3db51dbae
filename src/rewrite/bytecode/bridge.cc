#include "rewrite/bytecode/bridge.h"

#include "rewrite/bytecode/class_file.h"

namespace hotwick::bytecode {
namespace {

constexpr uint16_t kAccPublic = 0x0001;
constexpr uint16_t kAccSuper = 0x0020;
constexpr uint16_t kJava8 = 52;

// The pool has two classes with their names, and then a name and a descriptor for each member.
constexpr size_t kThisClass = 2;
constexpr size_t kSuperClass = 4;
constexpr size_t kFirstMember = 5;

void WriteText(Writer& out, std::string_view text) {
  out.U1(static_cast<size_t>(Tag::kUtf8));
  out.U2(text.size());
  out.Append(text);
}

void WriteClass(Writer& out, std::string_view name, size_t index) {
  WriteText(out, name);
  out.U1(static_cast<size_t>(Tag::kClass));
  out.U2(index - 1);
}

void WriteMember(Writer& out, size_t access, size_t number) {
  out.U2(kAccPublic | kAccStatic | access);
  out.U2(kFirstMember + 2 * number);
  out.U2(kFirstMember + 2 * number + 1);
  out.U2(0);
}

}  // namespace

bool WriteBridgeClass(Writer& out) {
  out.Clear();
  out.U4(0xcafebabe);
  out.U4(kJava8);
  out.U2(kFirstMember + 2 * (1 + kNatives.size()));
  WriteClass(out, kBridgeName, kThisClass);
  WriteClass(out, "java/lang/Object", kSuperClass);
  WriteText(out, kMissedCallsField);
  WriteText(out, "I");
  for (const NativeMethod& native : kNatives) {
    WriteText(out, native.name);
    WriteText(out, native.descriptor);
  }
  out.U2(kAccPublic | kAccFinal | kAccSuper);
  out.U2(kThisClass);
  out.U2(kSuperClass);
  out.U2(0);  // Interfaces
  out.U2(1);
  WriteMember(out, 0, 0);
  out.U2(kNatives.size());
  for (size_t i = 0; i < kNatives.size(); ++i) WriteMember(out, kAccNative, 1 + i);
  out.U2(0);  // Attributes
  return out.ok();
}

}  // namespace hotwick::bytecode
