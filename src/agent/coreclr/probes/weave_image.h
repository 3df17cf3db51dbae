#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "agent/coreclr/probes/arena.h"
#include "agent/coreclr/probes/catalog.h"
#include "agent/coreclr/probes/definitions.h"
#include "rewrite/il/weave.h"
#include "wire/pdb_questions.h"
#include "wire/probe_plan.h"

namespace hotwick::agent::coreclr {

// A module as its file has it. It is read through the kernel, and needs no lock.
class ModuleImage : public base::PageAllocated {
 public:
  // Not for the holder of the catalog's mutex. Null if the module has gone, or memory is short.
  static std::unique_ptr<ModuleImage> Open(Catalog& catalog, ModuleId module);

  ModuleId id() const { return id_; }
  // Empty for a module that came from no file.
  std::string_view path() const { return path_.view(); }
  const MetadataTables& tables() const { return *tables_; }
  Definitions definitions() const { return Definitions(*tables_); }

  // These are as in rewrite::il::Metadata. What they give lasts until Forget.
  rewrite::il::Bytes SignatureOf(Token token);
  Token ParentOf(Token token) const;
  std::string_view NameOf(Token token);
  std::string_view NamespaceOf(Token type);
  bool IsValueType(Token type) const;
  std::string_view Keep(std::string_view text) { return copies_->Keep(text); }
  void Forget() { copies_.emplace(kCopyBytes); }
  bool ran_out() const { return copies_->ran_out(); }

  // The TypeDef or TypeRef of a member's type, without any type arguments; or 0.
  Token TypeOf(Token member);
  rewrite::il::DeclaringType DeclaringTypeOf(Token method) const;
  // 0 if there is none.
  Token FieldOf(Token type, std::string_view name);

  // Not of a collectible module. Empty if it has no IL.
  rewrite::il::Bytes BodyOf(Token method) const;

  // Asks the recorder. There are no facts if it does not answer, and they last until the next call.
  wire::PdbFacts AskPdb(wire::PdbTopic topic, uint32_t number, std::string_view file = {});

 private:
  static constexpr size_t kCopyBytes = 16 << 20;

  ModuleImage(Catalog& catalog, ModuleId id)
      : info_(catalog.info()), id_(id), memory_(catalog.memory()) {}

  // 0 unless the token is of the column's table, and that has its row.
  uint32_t CellOf(Token token, MetadataTables::Column column) const;
  std::string_view KeepString(uint32_t offset);

  ComObject* const info_;
  const ModuleId id_;
  CachedMemory memory_;
  Name path_;
  std::optional<MetadataTables> tables_;
  std::optional<Arena> copies_{kCopyBytes};
  std::array<char, wire::kMaxAnswerBytes> answer_;
};

}  // namespace hotwick::agent::coreclr
