#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/array.h"
#include "rewrite/il/assembler.h"
#include "rewrite/il/method_body.h"
#include "rewrite/il/signature.h"
#include "rewrite/il/weave.h"

namespace hotwick::rewrite::il {

enum class Local : uint16_t {};

// A method while it is rewritten: its old body, its new code, and the locals and tokens that are
// added. After a refusal the work may go on, to no effect; Finish gives the first reason.
class Editor {
 public:
  Editor(const Method& method, WovenBody& out);

  Metadata& metadata() const { return method_.metadata; }
  const Natives& natives() const { return method_.natives; }
  const DeclaringType& declaring_type() const { return method_.type; }
  const MethodSignature& signature() const { return signature_; }
  const MethodBody& original() const { return original_; }
  const TypeList& original_locals() const { return original_locals_; }
  Assembler& code() { return code_; }

  void Refuse(std::string_view why);
  bool refused() const { return !refusal_.empty(); }

  // It is not cleared for us, unless it holds references.
  Local AddLocal(Type type);
  Local AddLocal(Element element) { return AddLocal(Type::Of(element)); }
  void Load(Local local) { code_.Emit(Op::kLdloc, static_cast<uint16_t>(local)); }
  void LoadAddress(Local local) { code_.Emit(Op::kLdloca, static_cast<uint16_t>(local)); }
  void Store(Local local) { code_.Emit(Op::kStloc, static_cast<uint16_t>(local)); }
  void LoadParameter(uint32_t index) {
    code_.Emit(Op::kLdarg, index + (signature_.has_this ? 1 : 0));
  }

  // Takes `this`, and ldfld or ldflda, to one of the FieldDefs of its type.
  void AccessOwnField(Op op, Token field);

  // The type as its own methods see it, with its parameters for arguments.
  Signature OwnType(const DeclaringType& type) const;

  // These refuse the method if there is no token to be had.
  Token TokenOf(Type type);
  Token CoreType(std::string_view full_name);
  Token Member(Token parent, std::string_view name, const Signature& signature);
  Token Instantiate(Token method, const Signature& arguments);
  Token StandAlone(Bytes signature);
  Token String(std::string_view utf8);

  // Calls rewrite(instruction) for each of the original, which is to copy or replace it.
  template <typename Rewrite>
  void ForEachInstruction(Rewrite rewrite) {
    for (const Instruction& instruction : original_.instructions()) {
      if (refused()) return;
      code_.Begin(instruction);
      rewrite(instruction);
    }
    code_.EndOriginal();
  }

  std::string_view Finish();

 private:
  const MethodBody& ReadOriginal();
  Token Checked(Token token);

  Method method_;
  std::string_view refusal_;
  MethodSignature signature_;
  MethodBody original_;
  TypeList original_locals_;
  Assembler code_;
  base::Array<uint8_t> added_locals_{1 << 20};
  uint32_t local_count_ = original_locals_.size();
};

}  // namespace hotwick::rewrite::il
