#pragma once

#include <string>

#include "package/reference.h"

namespace hotwick::package {

std::string ManPage(const Reference& cli);
std::string BashCompletion(const Reference& cli);
std::string ZshCompletion(const Reference& cli);
std::string FishCompletion(const Reference& cli);

}  // namespace hotwick::package
