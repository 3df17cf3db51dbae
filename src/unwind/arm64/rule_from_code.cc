#include "unwind/rule_from_code.h"

namespace hotwick::unwind {

// Here the code is not followed, so a walk ends where it enters musl, and says so.
std::optional<Rule> RuleFromCode(const Memory& /*code*/, ProgramCounter /*pc*/) {
  return std::nullopt;
}

}  // namespace hotwick::unwind
