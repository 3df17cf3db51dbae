#pragma once

// Why a method cannot be probed. Each answer continues "cannot probe NAME: ", and is empty if
// nothing is in the way.

#include <string_view>

#include "rewrite/bytecode/class_file.h"

namespace hotwick::hotspot {

inline constexpr std::string_view kHiddenClassObstacle =
    "its class is hidden, as a lambda's is, and the JVM lets no agent change those; for a lambda, "
    "probe the method lambda$... of the class that holds its source";

std::string_view ClassObstacle(std::string_view class_name);
// It needs only the method's access.
std::string_view MissingCodeObstacle(const bytecode::Member& method);
// Whether the JVM may put code of its own in the method's place, or switches threads in it.
std::string_view SpecialMethodObstacle(const bytecode::ClassFile& file,
                                       const bytecode::Member& method, int java_version);

}  // namespace hotwick::hotspot
