#include "rewrite/il/call_marks.h"

namespace hotwick::rewrite::il {

CallMarks::CallMarks(Editor& editor, NativeCalls& natives, const CallProbe& probe,
                     const DeclaringType& type)
    : editor_(editor),
      natives_(natives),
      lines_(probe.lines),
      is_step_(!probe.lines.empty()),
      reports_(is_step_ || probe.with_values),
      site_(natives.FindSite(probe.site, type)),
      start_(editor.AddLocal(Element::kI8)),
      ticket_(is_step_ ? start_ : editor.AddLocal(Element::kI8)) {}

// In a try block that may catch, a native is called through a stub. That is compiled at its first
// use, which is not to count as a line's time.
void CallMarks::PrepareLines() {
  Assembler& code = editor_.code();
  const Label done = code.NewLabel();
  const Label start = code.Here();
  code.Int(0);
  code.Int(0);
  natives_.Call(editor_.natives().step_line);
  code.Branch(Op::kLeave, done);
  const Label handler = code.Here();
  code.Emit(Op::kPop);
  code.Emit(Op::kRethrow);
  code.Place(done);
  code.AddClause(
      {ClauseKind::kCatch, start, handler, handler, done, {}, editor_.CoreType("System.Object")});
}

void CallMarks::Begin() {
  if (is_step_) PrepareLines();
  natives_.Push(site_);
  if (is_step_) {
    natives_.Call(editor_.natives().begin_step);
    editor_.code().Emit(Op::kConvU8);
  } else {
    natives_.Call(editor_.natives().begin_call);
  }
  editor_.Store(start_);
}

void CallMarks::TellLine(uint32_t line) {
  editor_.Load(start_);
  editor_.code().Emit(Op::kConvU4);
  editor_.code().Int(line);
  natives_.Call(editor_.natives().step_line);
}

void CallMarks::MarkLine(const Instruction& instruction) {
  Assembler& code = editor_.code();
  for (; !lines_.empty() && lines_[0].offset < instruction.end(); lines_ = lines_.subspan(1)) {
    const Label unfollowed = code.NewLabel();
    editor_.Load(start_);
    code.Branch(Op::kBrfalse, unfollowed);
    TellLine(lines_[0].line);
    code.Place(unfollowed);
  }
}

void CallMarks::End(Occasion occasion, Label target) {
  Assembler& code = editor_.code();
  if (!is_step_) {
    natives_.Push(site_);
    editor_.Load(start_);
    code.Int(occasion == Occasion::kThrow ? 1 : 0);
    natives_.Call(editor_.natives().finish_call);
    editor_.Store(ticket_);
  }
  if (!reports_) return;
  editor_.Load(ticket_);
  code.Branch(Op::kBrfalse, target);
  if (is_step_) TellLine(Natives::kEndOfCall);
}

void CallMarks::MakeReport(Occasion occasion, const Values& values) {
  if (reports_) natives_.MakeReport({site_, occasion, {.local = ticket_}}, values);
}

}  // namespace hotwick::rewrite::il
