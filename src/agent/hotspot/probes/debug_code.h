#pragma once

// What JVMTI tells of a method's code, and what follows from it for a breakpoint.

#include "agent/hotspot/probes/arena.h"
#include "agent/hotspot/probes/debug_method.h"
#include "agent/hotspot/probes/loaded_class.h"
#include "rewrite/bytecode/instruction.h"

namespace hotwick::hotspot {

// Its spans lie in the arena, and are empty once that has overflowed.
class DebugCode {
 public:
  DebugCode(jvmtiEnv* jvmti, Arena& arena, jmethodID id, const bytecode::Member& member);

  // Without a site or breakpoints.
  const DebugMethod& method() const { return method_; }

  // Its start and its returns.
  std::span<const jlocation> Bounds() const { return bounds_; }
  // Whether it puts something else in the slot of `this`, or another type in that of a parameter.
  bool ReusesParameters() const { return reuses_parameters_; }
  // Where the line is logged, which is where the rewriter would put its probe.
  std::span<jlocation> FindLine(const bytecode::ClassFile& pool, jint line) const;

 private:
  template <typename Visit>
  void ForEachInstruction(Visit visit) const;
  template <typename T>
  std::span<T> Take(size_t count) const;

  void ReadLines();
  void ReadLocals();
  void ListParameters(std::string_view descriptor);
  void FindAssignments(std::span<DebugVariable> parameters);
  void FindBounds();

  jvmtiEnv* jvmti_;
  Arena& arena_;
  JvmtiOwned<unsigned char> code_;
  jint code_size_ = 0;
  DebugMethod method_;
  std::span<const jlocation> bounds_;
  bool reuses_parameters_ = false;
};

}  // namespace hotwick::hotspot
