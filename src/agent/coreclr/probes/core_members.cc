#include "agent/coreclr/probes/core_members.h"

#include <algorithm>
#include <array>

#include "agent/coreclr/probes/definitions.h"
#include "rewrite/il/signature.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;

bool AreAlike(il::Bytes first, il::Bytes second) {
  const auto one = il::MethodSignature::Read(first);
  const auto other = il::MethodSignature::Read(second);
  if (!one || !other || one->has_this != other->has_this ||
      one->type_parameters != other->type_parameters ||
      one->parameters.size() != other->parameters.size()) {
    return false;
  }
  for (uint32_t index = 0; index < one->parameters.size(); ++index) {
    if (one->parameters[index].element() != other->parameters[index].element()) return false;
  }
  return true;
}

}  // namespace

bool HasCoreMethod(Catalog& catalog, Token type, std::string_view name, il::Bytes signature) {
  constexpr MetadataTables::Column kSignature{0x06, 4};
  const auto tables = catalog.TablesOf(catalog.core());
  if (!tables) return false;
  const Definitions definitions(*tables);
  for (const Token method : definitions.MethodsOf(type)) {
    Name own;
    definitions.AppendMethodName(method, own);
    if (own.view() != name) continue;
    std::array<uint8_t, 128> bytes{};
    const uint32_t blob = tables->Cell(kSignature, RowIn(method));
    const size_t size = std::min<size_t>(tables->BlobSize(blob), bytes.size());
    if (tables->memory().Read(tables->BlobAt(blob), bytes.data(), size) &&
        AreAlike(signature, {bytes.data(), size})) {
      return true;
    }
  }
  return false;
}

}  // namespace hotwick::agent::coreclr
