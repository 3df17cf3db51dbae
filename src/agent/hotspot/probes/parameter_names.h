#pragma once

// For a retransformation, the JVM writes the class file anew from its own structures. Up to JDK 19
// that leaves out MethodParameters, so reflection would lose the names that frameworks bind by.

#include <cstdint>

#include "agent/hotspot/probes/loaded_class.h"

namespace hotwick::hotspot {

enum class Restoration : uint8_t { kNotNeeded, kDone, kImpossible };

// With kDone, `out` holds `file` with the names that the running class has. Only for the hook of a
// retransformation of that class, during which no other can free its methods.
Restoration RestoreParameterNames(const LoadedClass& running, const bytecode::ClassFile& file,
                                  bytecode::Writer& out);

}  // namespace hotwick::hotspot
