#include "rewrite/il/editor.h"

#include <algorithm>

namespace hotwick::rewrite::il {
namespace {

constexpr uint32_t kMaxLocals = UINT16_MAX - 1;
// The most that woven code puts on top of what is on the stack: a report's arguments.
constexpr uint32_t kAddedStack = 2 * kMaxValues + 8;

constexpr std::string_view kTooLarge = "it would grow too large";
constexpr std::string_view kBadType = "one of its types is too long or cannot be read";

}  // namespace

Editor::Editor(const Method& method, WovenBody& out)
    : method_(method), code_(ReadOriginal(), out) {}

const MethodBody& Editor::ReadOriginal() {
  const auto signature = MethodSignature::Read(method_.signature);
  if (!signature) Refuse("it takes a variable number of arguments, or its signature is unusual");
  signature_ = signature.value_or(MethodSignature{});
  if (!original_.Read(method_.body)) Refuse("its IL cannot be read");
  if (!refused() && RowOf(original_.header().locals) != 0) {
    const auto locals = TypeList::Counted(metadata().SignatureOf(original_.header().locals));
    if (!locals) Refuse("its locals cannot be read");
    original_locals_ = locals.value_or(TypeList{});
  }
  return original_;
}

void Editor::Refuse(std::string_view why) {
  if (refusal_.empty()) refusal_ = why;
}

Local Editor::AddLocal(Type type) {
  if (type.bytes().empty()) Refuse(kBadType);
  if (local_count_ >= kMaxLocals || !added_locals_.Append(type.bytes())) Refuse(kTooLarge);
  return static_cast<Local>(local_count_++);
}

void Editor::AccessOwnField(Op op, Token field) {
  if (declaring_type().type_parameters != 0) {
    field = Member(TokenOf(OwnType(declaring_type()).type()), metadata().NameOf(field),
                   Signature().Add(metadata().SignatureOf(field)));
  }
  code_.Emit(Op::kLdarg, 0);
  code_.Emit(op, field);
}

Signature Editor::OwnType(const DeclaringType& type) const {
  Signature own;
  if (type.type_parameters != 0) own.Add(Element::kGeneric);
  own.Add(metadata().IsValueType(type.token) ? Element::kValueType : Element::kClass, type.token);
  if (type.type_parameters != 0) own.Number(type.type_parameters);
  for (uint32_t i = 0; i < type.type_parameters && !own.bytes().empty(); ++i) {
    own.Add(Element::kTypeParameter).Number(i);
  }
  return own;
}

Token Editor::TokenOf(Type type) {
  if (type.element() == Element::kClass || type.element() == Element::kValueType) {
    return Checked(type.Definition());
  }
  if (type.bytes().empty()) Refuse(kBadType);
  return refused() ? 0 : Checked(metadata().TypeSpec(type.bytes()));
}

Token Editor::CoreType(std::string_view full_name) {
  return refused() ? 0 : Checked(metadata().CoreType(full_name));
}

Token Editor::Member(Token parent, std::string_view name, const Signature& signature) {
  if (signature.bytes().empty()) Refuse(kBadType);
  return refused() ? 0 : Checked(metadata().MemberRef(parent, name, signature.bytes()));
}

Token Editor::Instantiate(Token method, const Signature& arguments) {
  if (arguments.bytes().empty()) Refuse(kBadType);
  return refused() ? 0 : Checked(metadata().MethodSpec(method, arguments.bytes()));
}

Token Editor::StandAlone(Bytes signature) {
  if (signature.empty()) Refuse(kBadType);
  return refused() ? 0 : Checked(metadata().StandAloneSig(signature));
}

Token Editor::String(std::string_view utf8) {
  return refused() ? 0 : Checked(metadata().String(utf8));
}

Token Editor::Checked(Token token) {
  if (token == 0) Refuse("the runtime would not add to its assembly's metadata");
  return token;
}

std::string_view Editor::Finish() {
  base::Array<uint8_t> locals(4 << 20);
  if (!locals.Append(Signature().Byte(kLocalsSignature).Number(local_count_).bytes()) ||
      !locals.Append(original_locals_.bytes()) || !locals.Append(added_locals_.view())) {
    Refuse(kTooLarge);
  }
  MethodHeader header = original_.header();
  if (local_count_ != 0) header.locals = StandAlone(locals.view());
  if (header.max_stack + kAddedStack > UINT16_MAX) Refuse(kTooLarge);
  header.max_stack = static_cast<uint16_t>(header.max_stack + kAddedStack);
  if (!refused() && !code_.Finish(header)) Refuse(kTooLarge);
  return refusal_;
}

}  // namespace hotwick::rewrite::il
