#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command.h"

namespace hotwick::cli {

// Parses the words for the command, runs it, and gives the exit code.
using Execute = std::function<int(Command&, std::vector<std::string>)>;

// Becomes the recorder of the agent that has started us, as wire/own_recorder.h describes.
int RunForAgent(const std::string& options, const Execute& execute);

}  // namespace hotwick::cli
