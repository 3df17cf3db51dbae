#pragma once

// What an expression's operators give. Where one does not apply, the value is missing, with why.

#include "agent/probe/inspector.h"
#include "wire/probe_program.h"

namespace hotwick::agent {

// From kAdd to kMatches. Neither value is missing.
Value ApplyOperator(wire::Op op, const Value& left, const Value& right, Inspector& inspector);

bool IsInteger(const Value& value);

}  // namespace hotwick::agent
