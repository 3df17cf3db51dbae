#pragma once

#include <memory>

#include "cli/command.h"

namespace hotwick::cli {

std::unique_ptr<Command> MakeDaemonCommand();

}  // namespace hotwick::cli
