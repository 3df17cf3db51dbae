#include "unwind/rule_from_code.h"

#include "unwind/path_search.h"

namespace hotwick::unwind {

std::optional<Rule> RuleFromCode(const Memory& code, ProgramCounter pc) {
  if (const auto rule = FindReturn(code, pc)) return rule;
  if (!pc.after_call() || !PassesResultOn(code, pc.address())) return std::nullopt;
  return Rule{.cfa = Rule::Cfa::kOutermost};
}

}  // namespace hotwick::unwind
