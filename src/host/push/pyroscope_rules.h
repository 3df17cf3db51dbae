#pragma once

#include <cstddef>

#include "host/recording/recording.h"

namespace hotwick::push {

inline constexpr size_t kPyroscopeLabels = 30;
inline constexpr size_t kPyroscopeFrames = 1000;

// Makes a segment keep to Pyroscope's default limits: its process's labels become those of its
// series, but for the name; its other labels get what room is left; and stacks that are too deep
// lose their outer frames. Its stacks may then hold equal nodes.
void FitToPyroscope(recording::Recording& segment);

}  // namespace hotwick::push
