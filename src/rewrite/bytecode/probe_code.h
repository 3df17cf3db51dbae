#pragma once

#include <span>

#include "base/array.h"
#include "rewrite/bytecode/assembler.h"
#include "rewrite/bytecode/plan.h"
#include "rewrite/bytecode/state.h"
#include "rewrite/bytecode/weaver.h"

namespace hotwick::bytecode {

// The instructions of each kind of probe.
class ProbeCode {
 public:
  // The most that any of them has on the stack.
  static constexpr size_t kMaxStack = 10;

  explicit ProbeCode(Assembler& out) : out_(out) {}

  void Enter(const Member& method, const MethodProbes& probes, const State& entry,
             bool uses_monitors);
  // Whether every way out of the method must go through one of the next two.
  bool has_exits() const;
  // Each begins with a frame, and with the result or the exception on the stack.
  void ExitByReturn();
  void ExitByThrow(bool this_is_uninitialized);
  // Our copy of `this` changes its type when a constructor calls super.
  void Follow(bool this_is_uninitialized);

  void StepLine(const State& state, uint16_t line);
  void Log(const State& state, const Place& place, std::span<const Local> values);
  // The stack ends with the owner, if there is one, and the value. A read's owner is a copy.
  void Watch(Types locals, Types stack, const Insertion& insertion, const Type& value,
             bool has_owner);

  bool ok() const { return ok_; }

 private:
  void ListArguments(const State& entry, bool keep);
  void BeginCall(Types locals);
  void EndCall(const Local& thrown, bool failed);
  void ReportCall(Native native, const Local& ticket, const Local& thrown);
  void Inject(Types locals);
  void ReturnInjected(Types locals);

  void LeaveUnlessWanted(uint32_t site);
  void PushValues(std::span<const Local> values);
  void PushArray(std::span<const Local> values, bool of_objects);
  void PushObject(const Local& local);
  void PutAway(Types stack);
  void BringBack(size_t but = SIZE_MAX);

  Assembler& out_;
  MethodProbes probes_;
  Type result_;
  Local start_;                           // A call's start, or its token.
  Local self_;                            // In a constructor, our copy of `this`.
  base::Array<Local> values_{1 << 16};    // `this`, the arguments, and at the exit the result.
  base::Array<Local> put_away_{1 << 16};  // By slot of the stack.
  size_t kept_before_ = 0;
  Assembler::Catches in_body_ = Assembler::Catches::kOurErrors;
  bool ok_ = true;
};

}  // namespace hotwick::bytecode
