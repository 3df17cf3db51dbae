#include "rewrite/bytecode/class_file.h"

#include "rewrite/bytecode/descriptor.h"

namespace hotwick::bytecode {
namespace {

constexpr int kMaxAnnotationDepth = 32;

Bytes TakeAttributes(Reader& reader) {
  const Bytes start = reader.rest();
  for (size_t left = reader.U2(); left > 0 && reader.ok(); --left) {
    reader.U2();
    reader.Take(reader.U4());
  }
  return reader.Since(start);
}

// Of what follows the tag; for text, of its length. 0 for an unknown tag.
size_t SizeOf(Tag tag) {
  switch (tag) {
    case Tag::kUtf8:
    case Tag::kClass:
    case Tag::kString:
    case Tag::kMethodType:
    case Tag::kModule:
    case Tag::kPackage:
      return 2;
    case Tag::kMethodHandle:
      return 3;
    case Tag::kInteger:
    case Tag::kFloat:
    case Tag::kField:
    case Tag::kMethod:
    case Tag::kInterfaceMethod:
    case Tag::kNameAndType:
    case Tag::kDynamic:
    case Tag::kInvokeDynamic:
      return 4;
    case Tag::kLong:
    case Tag::kDouble:
      return 8;
    default:
      return 0;
  }
}

bool SkipValues(Reader& reader, bool named, int depth) {
  if (depth > kMaxAnnotationDepth) return false;
  for (size_t left = reader.U2(); left > 0 && reader.ok(); --left) {
    if (named) reader.U2();
    const uint8_t kind = reader.U1();
    if (kind != '[') reader.Take(kind == 'e' ? 4 : 2);
    if ((kind == '[' || kind == '@') && !SkipValues(reader, kind == '@', depth + 1)) return false;
  }
  return reader.ok();
}

}  // namespace

bool SkipAnnotationValues(Reader& reader) { return SkipValues(reader, true, 0); }

std::optional<Code> ReadCode(const Member& method) {
  Reader reader(method.code);
  Code code;
  code.max_stack = reader.U2();
  code.max_locals = reader.U2();
  code.instructions = reader.Take(reader.U4());
  code.handlers = reader.Take(size_t{8} * reader.U2());
  code.attributes = TakeAttributes(reader);
  if (!reader.ok() || code.instructions.empty() || code.instructions.size() > UINT16_MAX) return {};
  return code;
}

bool ClassFile::Parse(Bytes bytes) {
  bytes_ = bytes;
  attributes_ = {};
  constants_.Clear();
  members_.Clear();
  field_count_ = 0;
  Reader reader(bytes);
  if (bytes.size() > Writer::kMaxSize || reader.U4() != 0xcafebabe) return false;
  reader.U2();
  version_ = reader.U2();
  if (!ParsePool(reader)) return false;
  pool_end_ = reader.Since(bytes).size();
  access_ = reader.U2();
  this_class_ = reader.U2();
  super_class_ = reader.U2();
  reader.Take(size_t{2} * reader.U2());
  if (!ParseMembers(reader)) return false;
  field_count_ = members_.size();
  if (!ParseMembers(reader)) return false;
  attributes_ = TakeAttributes(reader);
  return reader.ok() && !name().empty();
}

bool ClassFile::ParsePool(Reader& reader) {
  const size_t count = reader.U2();
  if (!constants_.Push(0)) return false;
  while (constants_.size() < count) {
    const auto at = static_cast<uint32_t>(reader.Since(bytes_).size());
    const auto tag = static_cast<Tag>(reader.U1());
    const size_t size = SizeOf(tag);
    reader.Take(tag == Tag::kUtf8 ? reader.U2() : size);
    if (size == 0 || !reader.ok() || !constants_.Push(at)) return false;
    if (size == 8 && !constants_.Push(0)) return false;
  }
  return constants_.size() == count;
}

bool ClassFile::ParseMembers(Reader& reader) {
  for (size_t left = reader.U2(); left > 0; --left) {
    Member member{reader.U2(), Utf8(reader.U2()), Utf8(reader.U2()), TakeAttributes(reader)};
    member.code = FindAttribute(member.attributes, "Code");
    if (!reader.ok() || member.descriptor.empty() || !members_.Push(member)) return false;
  }
  return true;
}

std::string_view ClassFile::source_file() const {
  return Utf8(Reader(FindAttribute(attributes_, "SourceFile")).U2());
}

Tag ClassFile::TagAt(size_t index) const {
  if (index >= constants_.size() || constants_[index] == 0) return Tag::kNone;
  return static_cast<Tag>(bytes_[constants_[index]]);
}

Reader ClassFile::ConstantAt(size_t index) const {
  return Reader(TagAt(index) == Tag::kNone ? Bytes() : bytes_.subspan(constants_[index] + 1));
}

std::string_view ClassFile::Utf8(size_t index) const {
  if (TagAt(index) != Tag::kUtf8) return {};
  Reader reader = ConstantAt(index);
  return AsText(reader.Take(reader.U2()));
}

std::string_view ClassFile::ClassName(size_t index) const {
  return TagAt(index) == Tag::kClass ? Utf8(ConstantAt(index).U2()) : std::string_view();
}

Reference ClassFile::ReferenceAt(size_t index) const {
  const Tag tag = TagAt(index);
  const bool owned = tag == Tag::kField || tag == Tag::kMethod || tag == Tag::kInterfaceMethod;
  if (!owned && tag != Tag::kDynamic && tag != Tag::kInvokeDynamic) return {};
  Reader reader = ConstantAt(index);
  const uint16_t owner = reader.U2();
  const uint16_t name_and_type = reader.U2();
  if (TagAt(name_and_type) != Tag::kNameAndType) return {};
  reader = ConstantAt(name_and_type);
  return {ClassName(owned ? owner : 0), Utf8(reader.U2()), Utf8(reader.U2())};
}

bool ClassFile::HasAnnotation(const Member& member, std::string_view type) const {
  Reader reader(FindAttribute(member.attributes, "RuntimeVisibleAnnotations"));
  for (size_t left = reader.U2(); left > 0; --left) {
    if (Utf8(reader.U2()) == type) return true;
    if (!SkipAnnotationValues(reader)) break;
  }
  return false;
}

std::string_view ClassFile::ParameterName(const Member& method, size_t index) const {
  size_t slot = method.is_static() ? 0 : 1;
  std::string_view types = ParameterTypes(method.descriptor);
  for (size_t i = 0; i < index; ++i) {
    const std::string_view type = TakeType(types);
    slot += type == "J" || type == "D" ? 2 : 1;
  }
  if (types.empty()) return {};
  std::string_view name;
  ForEachVariable(method, [&](const LocalVariable& variable) {
    if (variable.start == 0 && variable.slot == slot) name = variable.name;
  });
  if (!name.empty()) return name;
  Reader parameters(FindAttribute(method.attributes, "MethodParameters"));
  parameters.Take(1 + 4 * index);
  return Utf8(parameters.U2());
}

Bytes ClassFile::FindAttribute(Bytes attributes, std::string_view name) const {
  Bytes found;
  ForEachAttribute(attributes, [&](std::string_view each, Bytes body) {
    if (each == name) found = body;
  });
  return found;
}

}  // namespace hotwick::bytecode
