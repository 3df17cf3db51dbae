#pragma once

#include <span>

#include "rewrite/il/native_calls.h"
#include "rewrite/il/weave.h"

namespace hotwick::rewrite::il {

// Writes what tells the natives of a call's start, its lines and its end: for trace or for step, in
// a plain method or an async one.
class CallMarks {
 public:
  // Writes the search for the site, which is to come first.
  CallMarks(Editor& editor, NativeCalls& natives, const CallProbe& probe,
            const DeclaringType& type);

  const Word& site() const { return site_; }
  // The time of the start or the step's token, in 64 bits.
  Local start() const { return start_; }
  bool is_step() const { return is_step_; }
  bool reports() const { return reports_; }

  void Begin();
  // Before each instruction, in order.
  void MarkLine(const Instruction& instruction);
  // Counts the call, and goes to `target` unless it is to be reported.
  void End(Occasion occasion, Label target);
  void MakeReport(Occasion occasion, const Values& values);

 private:
  void PrepareLines();
  void TellLine(uint32_t line);

  Editor& editor_;
  NativeCalls& natives_;
  std::span<const LineStart> lines_;  // Those still to come.
  bool is_step_;
  bool reports_;
  Word site_;
  Local start_;
  Local ticket_;
};

}  // namespace hotwick::rewrite::il
