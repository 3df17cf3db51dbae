#pragma once

#include <string_view>

#include "rewrite/il/bytes.h"
#include "rewrite/il/signature.h"

namespace hotwick::rewrite::il {

// The module of the method that is woven. Any token may be asked about. What is unknown, or cannot
// be made, is empty or 0. What is read lasts as long as this does.
class Metadata {
 public:
  // Of a member, a StandAloneSig or a TypeSpec; of a MethodSpec, its type arguments.
  virtual Bytes SignatureOf(Token token) const = 0;
  // The type of a member, or the method of a MethodSpec.
  virtual Token ParentOf(Token token) const = 0;
  // Of a member, a TypeDef or a TypeRef.
  virtual std::string_view NameOf(Token token) const = 0;
  virtual std::string_view NamespaceOf(Token type) const = 0;
  // Of a TypeDef.
  virtual bool IsValueType(Token type) const = 0;

  // These find a token, or add one. They are never given an empty signature or a parent that is 0.
  virtual Token StandAloneSig(Bytes signature) = 0;
  virtual Token TypeSpec(Bytes signature) = 0;
  virtual Token CoreType(std::string_view full_name) = 0;
  virtual Token MemberRef(Token parent, std::string_view name, Bytes signature) = 0;
  virtual Token MethodSpec(Token method, Bytes arguments) = 0;
  virtual Token String(std::string_view utf8) = 0;

  bool IsCalled(Type type, std::string_view space, std::string_view name) const {
    return NameOf(type.Definition()) == name && NamespaceOf(type.Definition()) == space;
  }

  // The type of a member, if that is an instantiation; or else empty.
  Type GenericParentOf(Token member) const {
    const Token parent = ParentOf(member);
    return TableOf(parent) == Table::kTypeSpec ? Type::At(SignatureOf(parent)) : Type();
  }

 protected:
  ~Metadata() = default;
};

}  // namespace hotwick::rewrite::il
