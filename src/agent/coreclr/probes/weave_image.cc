#include "agent/coreclr/probes/weave_image.h"

#include <array>

#include "agent/probe/probes.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;
using Column = MetadataTables::Column;
using il::Table;

constexpr ComMethod<22, ModuleId, Token, const uint8_t**, uint32_t*> kGetIlFunctionBody;

constexpr Column At(Table table, uint8_t index) { return {static_cast<uint8_t>(table), index}; }

constexpr std::array kSignatures = {At(Table::kField, 2),     At(Table::kMethodDef, 4),
                                    At(Table::kMemberRef, 2), At(Table::kStandAloneSig, 0),
                                    At(Table::kTypeSpec, 0),  At(Table::kMethodSpec, 1)};
constexpr std::array kNames = {At(Table::kTypeRef, 1), At(Table::kTypeDef, 1), At(Table::kField, 1),
                               At(Table::kMethodDef, 3), At(Table::kMemberRef, 1)};

}  // namespace

std::unique_ptr<ModuleImage> ModuleImage::Open(Catalog& catalog, ModuleId module) {
  constexpr uint32_t kMaxLetters = 1024;
  std::unique_ptr<ModuleImage> image(new ModuleImage(catalog, module));
  std::array<char16_t, kMaxLetters> path{};
  uintptr_t base = 0;
  uint32_t flags = 0;
  uint32_t needed = 0;
  const base::Mutex::Lock lock(catalog.mutex());
  if (!image || !catalog.TablesOf(module)) return nullptr;
  info::kGetModuleInfo2(catalog.info(), module, &base, 0, nullptr, nullptr, nullptr, &flags);
  if (info::kGetModuleInfo2(catalog.info(), module, nullptr, kMaxLetters, &needed, path.data(),
                            nullptr, nullptr) &&
      path[0] == '/') {
    AppendUtf16({path.data(), path.size()}, image->path_);
  }
  const auto metadata = FindMetadata(image->memory_, base, (flags & info::kModuleIsFlat) != 0);
  if (metadata) image->tables_ = MetadataTables::At(image->memory_, *metadata);
  return image->tables_ ? std::move(image) : nullptr;
}

uint32_t ModuleImage::CellOf(Token token, Column column) const {
  const bool has = token >> 24 == column.table && RowIn(token) - 1 < tables_->Rows(column.table);
  return has ? tables_->Cell(column, RowIn(token)) : 0;
}

std::string_view ModuleImage::KeepString(uint32_t offset) {
  Name text;
  tables_->AppendString(offset, text);
  return Keep(text.view());
}

il::Bytes ModuleImage::SignatureOf(Token token) {
  for (const Column column : kSignatures) {
    const uint32_t offset = CellOf(token, column);
    if (offset == 0) continue;
    const auto bytes = copies_->New<uint8_t>(tables_->BlobSize(offset));
    if (memory_.Read(tables_->BlobAt(offset), bytes.data(), bytes.size())) return bytes;
  }
  return {};
}

Token ModuleImage::ParentOf(Token token) const {
  const auto owner = [&](uint8_t list) {
    const uint32_t row = tables_->CountBelow(At(Table::kTypeDef, list), RowIn(token) + 1);
    return row == 0 || !tables_->Has(token) ? 0 : il::TokenOf(Table::kTypeDef, row);
  };
  if (il::TableOf(token) == Table::kField) return owner(4);
  if (il::TableOf(token) == Table::kMethodDef) return owner(5);
  if (const uint32_t coded = CellOf(token, At(Table::kMethodSpec, 0))) {
    return il::TokenOf(coded % 2 == 0 ? Table::kMethodDef : Table::kMemberRef, coded / 2);
  }
  // The others are a module and a method, which are no types.
  const uint32_t coded = CellOf(token, At(Table::kMemberRef, 0));
  if (coded % 8 == 1) return il::TokenOf(Table::kTypeRef, coded / 8);
  if (coded % 8 == 4) return il::TokenOf(Table::kTypeSpec, coded / 8);
  return coded % 8 == 0 && coded != 0 ? il::TokenOf(Table::kTypeDef, coded / 8) : 0;
}

std::string_view ModuleImage::NameOf(Token token) {
  for (const Column column : kNames) {
    if (const uint32_t offset = CellOf(token, column)) return KeepString(offset);
  }
  return {};
}

std::string_view ModuleImage::NamespaceOf(Token type) {
  return KeepString(CellOf(type, At(Table::kTypeRef, 2)) + CellOf(type, At(Table::kTypeDef, 2)));
}

bool ModuleImage::IsValueType(Token type) const {
  if (!IsTypeDefinition(type) || !tables_->Has(type)) return false;
  Name own;
  Name base;
  tables_->AppendNestedName(type, own);
  tables_->AppendNestedName(definitions().BaseOf(type), base);
  return base.view() == "System.Enum" ||
         (base.view() == "System.ValueType" && own.view() != "System.Enum");
}

Token ModuleImage::TypeOf(Token member) {
  const Token parent = ParentOf(member);
  return il::TableOf(parent) == Table::kTypeSpec ? il::Type::At(SignatureOf(parent)).Definition()
                                                 : parent;
}

il::DeclaringType ModuleImage::DeclaringTypeOf(Token method) const {
  const Token type = ParentOf(method);
  return {type, static_cast<uint32_t>(tables_->CountTypeParameters(type))};
}

Token ModuleImage::FieldOf(Token type, std::string_view name) {
  for (const Token field : definitions().FieldsOf(type)) {
    if (NameOf(field) == name) return field;
  }
  return 0;
}

il::Bytes ModuleImage::BodyOf(Token method) const {
  const uint8_t* body = nullptr;
  uint32_t size = 0;
  if (!tables_->Has(method) || !definitions().WhyWithoutBody(method).empty() ||
      !kGetIlFunctionBody(info_, id_, method, &body, &size)) {
    return {};
  }
  return {body, size};
}

wire::PdbFacts ModuleImage::AskPdb(wire::PdbTopic topic, uint32_t number, std::string_view file) {
  static constexpr wire::PdbFact kNoPdb;
  const auto bytes_of = [](const auto& value) {
    return std::string_view(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  const auto mvid = tables_->ReadMvid();
  if (!mvid) return wire::PdbFacts(bytes_of(kNoPdb));
  Name path = path_;
  if (path.empty()) {
    definitions().AppendAssemblyName(path);
    path.Append(".dll");
  }
  const wire::PdbQuestion head{topic, static_cast<uint16_t>(path.size()), number, *mvid};
  base::Text<wire::kMaxQuestionBytes> question;
  question.Append(bytes_of(head)).Append(path.view()).Append(file);
  return wire::PdbFacts(probes::AskRecorder(question.view(), answer_));
}

}  // namespace hotwick::agent::coreclr
