#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "host/symbols/symbolizer.h"

namespace hotwick::recorder {

// What the agent in process `pid` needs of a PDB to set a probe. `question` may be any bytes. The
// answer has at most wire::kMaxAnswerBytes, and is empty when there is none.
std::string AnswerPdbQuestion(pid_t pid, symbols::Symbolizer& symbolizer,
                              std::string_view question);

}  // namespace hotwick::recorder
