#pragma once

// The state before each instruction of a method. Where paths join it comes from the method's
// StackMapTable. It is inferred for old classes, which have none, and for those that the JVM did
// not verify, whose table it does not hand back. The verifier of neither reads frames, so an
// inferred state needs only to tell objects from numbers, and never two classes' common superclass.

#include <cstdint>
#include <optional>

#include "base/array.h"
#include "rewrite/bytecode/class_file.h"
#include "rewrite/bytecode/state.h"
#include "rewrite/bytecode/weaver.h"

namespace hotwick::bytecode {

// A row of an exception table.
struct Handler {
  uint32_t start = 0;
  uint32_t end = 0;
  uint32_t target = 0;
  uint16_t catch_type = 0;  // 0 for any.
};

class Flow {
 public:
  explicit Flow(const ClassFile& file) : file_(file), state_(file) {}

  // Once this has found nothing to refuse, every walk succeeds, and every target and every bound
  // of a handler is an instruction.
  std::optional<Refusal> Analyse(const Member& method, const Code& code);

  // Calls before(instruction) and after(instruction) for each, with state() as it is then.
  template <typename Before, typename After>
  bool Walk(Before before, After after) {
    reachable_ = state_.SetToEntry(*method_);
    if (!reachable_) return false;
    for (const Instruction& instruction : instructions_) {
      if (!Enter(instruction.pc)) return false;
      before(instruction);
      if (reachable_ && !state_.Execute(instruction)) return false;
      after(instruction);
      reachable_ = reachable_ && instruction.goes_on() && instruction.opcode != kJsr;
    }
    return !reachable_;
  }
  // For what comes before the first instruction.
  const State& Entry() {
    reachable_ = state_.SetToEntry(*method_);
    return state_;
  }

  // It means nothing where code is not reachable, which only inference finds.
  const State& state() const { return state_; }
  bool reachable() const { return reachable_; }

  // Whether the new code needs a StackMapTable.
  bool framed() const { return framed_; }
  bool HasFrame(uint32_t pc) const { return points_[pc].saved; }
  bool IsHandler(uint32_t pc) const { return points_[pc].is_handler; }
  bool uses_monitors() const { return uses_monitors_; }
  std::span<const Handler> handlers() const { return handlers_.view(); }

 private:
  // What is known of a pc.
  struct Point {
    uint32_t first_type = 0;  // In types_: the locals, and then the stack.
    uint32_t local_count = 0;
    uint32_t stack_count = 0;
    bool saved = false;
    bool is_instruction = false;
    bool is_target = false;
    bool is_handler = false;
  };

  bool ReadInstructions();
  bool ReadHandlers();
  bool MarkTarget(int64_t pc);
  bool Enter(uint32_t pc);
  bool Save(uint32_t pc, Types locals, Types stack);
  // Passes on whether there was memory.
  bool Got(bool memory);

  // In flow_frames.cc.
  bool ReadFrames(Bytes table);
  bool ReadFrame(Reader& reader, uint8_t form);
  bool ReadTypes(Reader& reader, size_t count, base::Array<Type>& types);

  // In flow_inference.cc.
  bool Infer();
  void MergeIntoHandlers(uint32_t pc);
  void MergeIntoSuccessors(const Instruction& instruction);
  void CallSubroutine(const Instruction& jsr);
  void Merge(uint32_t pc, Types locals, Types stack);

  const ClassFile& file_;
  const Member* method_ = nullptr;
  Code code_;
  State state_;
  base::Array<Instruction> instructions_{1 << 16};
  base::Array<Handler> handlers_{1 << 16};
  base::Array<Point> points_{1 << 16};
  base::Array<Type> types_{1 << 20};
  base::Array<Type> locals_{1 << 16};  // These two are scratch.
  base::Array<Type> stack_{1 << 16};
  size_t work_ = 0;
  bool framed_ = false;
  bool reachable_ = false;
  bool uses_monitors_ = false;
  bool changed_ = false;
  bool consistent_ = true;
  bool had_memory_ = true;
};

}  // namespace hotwick::bytecode
