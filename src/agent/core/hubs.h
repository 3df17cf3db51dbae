#pragma once

// Finds where api/hotwick.h and Hotwick.cs keep their labels and names. A hub that is older than
// the agent is in the process's list of mappings; the maker of a later one tells the agent.

#include <cstdint>

namespace hotwick::agent {

// Both add to g_labels.hubs. Only the first search does any work, except under musl: its dlopen
// does not find a library by its soname, so there the agent is never told.
void FindHubs();
void AddHub(uintptr_t address);

// Whether one has come that found no room, or whose threads cannot be read.
bool SomeHubIsUnread();

}  // namespace hotwick::agent
