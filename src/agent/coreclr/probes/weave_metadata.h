#pragma once

#include <string_view>

#include "agent/coreclr/probes/weave_image.h"
#include "base/flat_map.h"
#include "rewrite/il/metadata.h"

namespace hotwick::agent::coreclr {

// A module that is not collectible, for the rewriter. The runtime is asked for its metadata only
// when a token is to be added, as that slows reflection in the module for good. Equal requests get
// one token, so a probe that is set again adds nothing.
//
// Not for the holder of the catalog's mutex.
class WovenMetadata final : public rewrite::il::Metadata {
 public:
  using Bytes = rewrite::il::Bytes;

  WovenMetadata(Catalog& catalog, ModuleImage& image) : catalog_(catalog), image_(image) {}
  WovenMetadata(const WovenMetadata&) = delete;
  WovenMetadata& operator=(const WovenMetadata&) = delete;
  ~WovenMetadata();

  Bytes SignatureOf(Token token) const override { return image_.SignatureOf(token); }
  Token ParentOf(Token token) const override { return image_.ParentOf(token); }
  std::string_view NameOf(Token token) const override { return image_.NameOf(token); }
  std::string_view NamespaceOf(Token type) const override { return image_.NamespaceOf(type); }
  bool IsValueType(Token type) const override { return image_.IsValueType(type); }

  Token StandAloneSig(Bytes signature) override;
  Token TypeSpec(Bytes signature) override;
  Token CoreType(std::string_view full_name) override;
  Token MemberRef(Token parent, std::string_view name, Bytes signature) override;
  Token MethodSpec(Token method, Bytes arguments) override;
  Token String(std::string_view utf8) override;
  // For a TypeDef of another module.
  Token ForeignType(const ModuleImage& home, Token type, int depth = 0);

  rewrite::il::Method MethodOf(Token method, const rewrite::il::Natives& natives);
  // Takes the rewriter's answer. Unless that refuses, it has the runtime take in the new tokens,
  // and gives nothing or why the method is refused after all.
  std::string_view Apply(std::string_view refusal);

 private:
  // Calls a method of the runtime's whose last parameter is the new token.
  template <typename Method, typename... Arguments>
  Token Emit(Method method, Arguments... arguments);
  Token AssemblyRef(std::string_view name);
  // The core library's TypeDef for a type token of this module; 0 if it is not the core library's.
  Token CoreDefinitionOf(Token type);

  Catalog& catalog_;
  ModuleImage& image_;
  ComObject* emit_ = nullptr;
  Token core_ = 0;
  base::FlatMap<Token> definitions_{1024};  // Of added tokens, which the image does not have.
  bool core_is_trimmed_ = false;
};

}  // namespace hotwick::agent::coreclr
