#pragma once

#include "agent/coreclr/com.h"
#include "base/text.h"

namespace hotwick::agent::coreclr {

// Why the runtime has not recompiled a method, in words that go on from "cannot probe NAME: ".
base::Text<160> ExplainRejitError(Hresult status);

}  // namespace hotwick::agent::coreclr
