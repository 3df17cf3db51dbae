#pragma once

#include "host/analysis/short_names.h"

namespace hotwick::cli {

using analysis::FitMember;
using analysis::FitName;
using analysis::FitPath;
using analysis::FitType;
using analysis::ShortField;

}  // namespace hotwick::cli
