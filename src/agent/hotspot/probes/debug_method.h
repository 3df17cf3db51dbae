#pragma once

#include <jvmti.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "agent/probe/probes.h"

namespace hotwick::hotspot {

struct DebugVariable {
  std::string_view name;  // UTF-8; empty if it is not known.
  char type;              // The first letter of its descriptor; 'V' if it cannot be read.
  jint slot;
  // Of a parameter: whether the method assigns to it.
  bool is_assigned = false;
  // Of a local: where it has a value.
  jlocation start = 0;
  jlocation end = 0;

  bool is_reference() const { return type == 'L' || type == '['; }
  bool Covers(jlocation location) const { return location >= start && location < end; }
};

// A method that has a probe. It does not change once it is in DebugState.
struct DebugMethod {
  // 0 if no line begins there.
  jint LineAt(jlocation location) const {
    const auto found = std::ranges::find(lines, location, &jvmtiLineNumberEntry::start_location);
    return found == lines.end() ? 0 : found->line_number;
  }

  bool ReturnsAt(jlocation location) const { return std::ranges::count(returns, location) != 0; }

  jmethodID id = nullptr;
  // None for the methods of java.lang.reflect.Field, which stand in for the watched fields.
  agent::probes::SiteId site = agent::probes::SiteId::kNone;
  bool is_static = false;
  bool is_native = false;
  bool jumps_to_start = false;  // Then a breakpoint there is hit at each round.
  char result = 'V';
  uint8_t injected = 0;  // As InjectedValues has chosen.
  std::span<const DebugVariable> parameters;
  std::span<const DebugVariable> locals;
  std::span<const jvmtiLineNumberEntry> lines;
  std::span<const jlocation> returns;
  std::span<const jlocation> breakpoints;  // With none, its calls come as MethodEntry events.
};

}  // namespace hotwick::hotspot
