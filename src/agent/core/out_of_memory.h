#pragma once

#include <string_view>

namespace hotwick::agent {

// Whether the session asks for what follows.
bool WatchesOutOfMemory();

// For the thread that could not get `resource`, before it throws. While objects are followed, it
// waits briefly for a look at them, as the throw may free those that filled the heap.
void ReportOutOfMemory(std::string_view resource, std::string_view message);

}  // namespace hotwick::agent
