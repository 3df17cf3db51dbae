#pragma once

// Finds the methods that trace, step and inject name. All of it is for the holder of the catalog's
// mutex.

#include <string_view>

#include "agent/coreclr/probes/catalog.h"
#include "agent/coreclr/probes/points.h"
#include "base/array.h"

namespace hotwick::agent::coreclr {

struct FoundMethod {
  Token type;
  Token method;
};

// Adds those that match and can be probed, and refuses the others that match.
void FindMethods(Catalog& catalog, const LoadedModule& module, base::Array<FoundMethod>& found);

// Why no probe of any kind can go into a method, or nothing.
std::string_view WhyNotRecompilable(Catalog& catalog, const LoadedModule& module,
                                    FoundMethod method);

// Whether a class or one of its bases has such a field, or may have.
bool MayHaveField(Catalog& catalog, TypeDefinition start, std::string_view name);

// It has no site yet. 0 when there is no room, which the user is told of.
PointId ReserveMethodPoint(Catalog& catalog, Points& points, ModuleId module, FoundMethod method);

void OfferNearMethods(Catalog& catalog);

// By its frame name, and preferably in `module`. Gives nothing, or why it cannot be thrown.
std::string_view FindException(Catalog& catalog, ModuleId module, std::string_view name,
                               TypeDefinition& found);

}  // namespace hotwick::agent::coreclr
