#pragma once

// Gives a method a new body, with a probe in it. This calls the runtime, from any thread that may,
// and is not for the holder of the catalog's mutex.

#include <string_view>

#include "agent/coreclr/probes/catalog.h"
#include "agent/coreclr/probes/points.h"
#include "rewrite/il/natives.h"
#include "rewrite/il/woven_body.h"

namespace hotwick::agent::coreclr {

// What to weave into one method. The rest comes from probes::Plan(), which is of trace, step or
// inject.
struct WeaveRequest {
  Catalog* catalog = nullptr;
  ModuleId module = 0;  // It is not collectible.
  Token method = 0;     // As the user knows it.
  PointId point = 0;
  const rewrite::il::Natives* natives = nullptr;
  TypeDefinition exception;  // Of inject --throw.
};

// Best made before the ReJIT is asked for, since a refusal then costs the method nothing.
//
// An async method's probe goes into its state machine's MoveNext. It reports what any method would:
// the method's own `this`, its arguments, and the task's result or exception.
struct WovenMethod {
  Token method = 0;  // The one to recompile, in the same module.
  rewrite::il::WovenBody body;
  Name source_file;  // Of step.
};

// Gives nothing, or why the method is refused, for probes::Refuse. It leaves its own notes.
std::string_view WeaveMethod(const WeaveRequest& request, WovenMethod& out);

// Sets the body and its map, in GetReJITParameters.
bool HandOver(const rewrite::il::WovenBody& body, ComObject* function_control);

}  // namespace hotwick::agent::coreclr
