#pragma once

// A trimmed program's core library lacks what the program does not use. Woven code that named such
// a thing would throw, so it is looked for first.

#include <string_view>

#include "agent/coreclr/probes/catalog.h"
#include "rewrite/il/bytes.h"

namespace hotwick::agent::coreclr {

// `type` is a TypeDef of the core library. The signature's tokens are another module's, so types
// are compared by their kind alone. It is for the holder of the catalog's mutex.
bool HasCoreMethod(Catalog& catalog, Token type, std::string_view name,
                   rewrite::il::Bytes signature);

}  // namespace hotwick::agent::coreclr
