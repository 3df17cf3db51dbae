#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "host/attach/target.h"

namespace hotwick::attach {

// The main class, module, jar or dll and its arguments, without the launcher and its options. The
// whole command where there is no such launcher. The text is the target's, and not yet printable.
std::string ProgramAndArguments(const Target& target);

// Its main class, or its jar, dll or executable without folder and extension.
std::string ProgramName(const Target& target);

// The glob may match the whole command, one word of it, or a word's file name.
bool MatchesCommand(const std::string& glob, const std::vector<std::string>& command);

// The number, for a user who has no name.
std::string UserName(uid_t uid);

}  // namespace hotwick::attach
