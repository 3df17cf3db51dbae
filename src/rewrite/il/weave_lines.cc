// log: a report before each chosen instruction, whatever is on the stack there.

#include "rewrite/il/native_calls.h"
#include "rewrite/il/weave.h"

namespace hotwick::rewrite::il {
namespace {

Slot KeepVariable(Editor& editor, const Variable& variable) {
  const TypeList& parameters = editor.signature().parameters;
  switch (variable.kind) {
    case Variable::Kind::kThis:
      return KeepThis(editor);
    case Variable::Kind::kArgument:
      if (variable.index >= parameters.size()) break;
      editor.LoadParameter(variable.index);
      return KeepValue(editor, parameters[variable.index]);
    case Variable::Kind::kLocal:
      if (variable.index >= editor.original_locals().size()) break;
      editor.Load(static_cast<Local>(variable.index));
      return KeepValue(editor, editor.original_locals()[variable.index]);
    case Variable::Kind::kOwnField:
      return KeepOwnField(editor, variable.index);
    case Variable::Kind::kNone:
      break;
  }
  return {};
}

void ReportLine(Editor& editor, NativeCalls& natives, const LinePoint& point) {
  const Label done = editor.code().NewLabel();
  natives.BranchUnlessWanted({point.site}, done);
  Values values;
  values[kThisValue] = KeepVariable(editor, point.self);
  for (const Variable& variable : point.variables) {
    if (!values.full()) values.AddVariable(KeepVariable(editor, variable));
  }
  natives.MakeReport({{point.site}, Occasion::kLine}, values);
  editor.code().Place(done);
}

}  // namespace

std::string_view WeaveLines(const Method& method, std::span<const LinePoint> points,
                            WovenBody& out) {
  Editor editor(method, out);
  NativeCalls natives(editor);
  editor.ForEachInstruction([&](const Instruction& instruction) {
    for (; !points.empty() && points[0].offset == instruction.offset; points = points.subspan(1)) {
      ReportLine(editor, natives, points[0]);
    }
    editor.code().Copy(instruction);
  });
  if (!points.empty()) editor.Refuse("its PDB does not fit its code");
  return editor.Finish();
}

}  // namespace hotwick::rewrite::il
