#include "rewrite/bytecode/flow.h"

#include <algorithm>

namespace hotwick::bytecode {
namespace {

// From this version on methods have frames. In it alone the JVM lets them be wrong.
constexpr uint16_t kFirstFramedVersion = 50;

}  // namespace

std::optional<Refusal> Flow::Analyse(const Member& method, const Code& code) {
  method_ = &method;
  code_ = code;
  had_memory_ = true;
  bool understood = Got(state_.Prepare(code)) && ReadInstructions() && ReadHandlers();
  if (understood) {
    const Bytes table = file_.FindAttribute(code.attributes, "StackMapTable");
    framed_ = file_.version() >= kFirstFramedVersion && ReadFrames(table);
    const bool may_infer = table.empty() || file_.version() <= kFirstFramedVersion;
    understood = framed_ || (may_infer && Infer());
  }
  if (!had_memory_) return Refusal::kNoMemory;
  if (!understood) return Refusal::kMalformed;
  return {};
}

bool Flow::ReadInstructions() {
  instructions_.Clear();
  uses_monitors_ = false;
  if (!Got(points_.Resize(code_.instructions.size() + 1))) return false;
  std::fill(points_.begin(), points_.end(), Point{});
  for (uint32_t pc = 0; pc < code_.instructions.size();) {
    const std::optional<Instruction> instruction = Decode(code_.instructions, pc);
    if (!instruction || !Got(instructions_.Push(*instruction))) return false;
    points_[pc].is_instruction = true;
    if (instruction->opcode == kMonitorenter) uses_monitors_ = true;
    pc = instruction->end();
  }
  for (const Instruction& instruction : instructions_) {
    for (size_t i = 0; i < instruction.TargetCount(); ++i) {
      if (!MarkTarget(instruction.Target(i))) return false;
    }
  }
  return true;
}

bool Flow::ReadHandlers() {
  handlers_.Clear();
  const size_t size = code_.instructions.size();
  for (Reader reader(code_.handlers); !reader.rest().empty();) {
    const Handler handler{reader.U2(), reader.U2(), reader.U2(), reader.U2()};
    if (handler.start >= handler.end || handler.end > size) return false;
    if (!points_[handler.start].is_instruction) return false;
    if (handler.end != size && !points_[handler.end].is_instruction) return false;
    if (!MarkTarget(handler.target) || !Got(handlers_.Push(handler))) return false;
    points_[handler.target].is_handler = true;
  }
  return true;
}

bool Flow::MarkTarget(int64_t pc) {
  if (static_cast<size_t>(pc) >= points_.size() || !points_[pc].is_instruction) return false;
  points_[pc].is_target = true;
  return true;
}

bool Flow::Enter(uint32_t pc) {
  const Point& point = points_[pc];
  if (!point.saved) return !framed_ || (reachable_ && !point.is_target);
  const Types types = types_.view().subspan(point.first_type);
  reachable_ = true;
  return state_.Set(types.first(point.local_count),
                    types.subspan(point.local_count, point.stack_count));
}

bool Flow::Save(uint32_t pc, Types locals, Types stack) {
  Point& point = points_[pc];
  point.first_type = static_cast<uint32_t>(types_.size());
  point.local_count = static_cast<uint32_t>(locals.size());
  point.stack_count = static_cast<uint32_t>(stack.size());
  point.saved = Got(types_.Append(locals) && types_.Append(stack));
  return point.saved;
}

bool Flow::Got(bool memory) {
  had_memory_ = had_memory_ && memory;
  return memory;
}

}  // namespace hotwick::bytecode
