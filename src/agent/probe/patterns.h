#pragma once

// How a user's pattern finds frame names. It matches a whole name, or its ending after a dot, so
// that packages and namespaces may be left out.

#include <string_view>

#include "base/text.h"
#include "wire/records.h"

namespace hotwick::agent {

using NameText = base::Text<wire::kMaxNameBytes>;

// "Box<string>.Work<int>" gives "Box.Work". "<init>" and "<Main>b__0" are names, and stay.
NameText WithoutTypeArguments(std::string_view name);

// These two take both without their type arguments.
bool PatternMatches(std::string_view pattern, std::string_view name);
bool PatternMayMatchMemberOf(std::string_view pattern, std::string_view type);

// Type arguments that the pattern gives must match too. Spaces do not count.
bool PatternMatchesInstantiation(std::string_view pattern, std::string_view name);

// Either ends with the other, at a folder's boundary. A PDB may have Windows' separators.
bool PathMatches(std::string_view wanted, std::string_view path);

}  // namespace hotwick::agent
