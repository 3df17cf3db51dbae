#include "agent/coreclr/probes/rejit_errors.h"

#include <string_view>

namespace hotwick::agent::coreclr {
namespace {

std::string_view ReasonFor(uint32_t status) {
  switch (status) {
    case 0x8007000e:
      return "the runtime ran out of memory while it recompiled it";
    case 0x80070057:
      return "the runtime does not know it as a method that can be recompiled";
    case 0x80131351:
      return "its assembly is being loaded or unloaded";
    case 0x80131354:
      return "it has no IL to rewrite";
    case 0x8013137c:
      return "recompiling is turned off in this process";
    case 0x8013137e:
      return "it is collectible, and .NET does not recompile code that can be unloaded";
    case 0x8013153a:
      return "the JIT rejected its new code";
    default:
      return "the runtime would not recompile it";
  }
}

}  // namespace

base::Text<160> ExplainRejitError(Hresult status) {
  const auto code = static_cast<uint32_t>(status);
  base::Text<160> why;
  return why.Append(ReasonFor(code)).Append(" (0x").AppendNumber(code, 16).Append(')');
}

}  // namespace hotwick::agent::coreclr
