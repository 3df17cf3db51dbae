#pragma once

// What the files that a process has loaded say of it.

#include "cli/doctor/check.h"
#include "host/attach/target.h"

namespace hotwick::cli::doctor {

// Of a recording that is under way, other profilers, native symbols and, for .NET, PDBs.
Checks CheckLoadedFiles(const attach::Target& target);

}  // namespace hotwick::cli::doctor
