// inject: before the body, a report that may end in a return or a throw. A delay is the errand's.

#include "rewrite/il/constants.h"
#include "rewrite/il/native_calls.h"
#include "rewrite/il/weave.h"

namespace hotwick::rewrite::il {
namespace {

// A Task or a ValueTask.
struct TaskType {
  static std::optional<TaskType> Of(const Metadata& metadata, Type type) {
    const auto is = [&](std::string_view name) {
      return metadata.IsCalled(type, "System.Threading.Tasks", name);
    };
    if (is("Task") || is("ValueTask")) return TaskType{type, Type::Of(Element::kVoid)};
    if (is("Task`1") || is("ValueTask`1")) return TaskType{type, type.Arguments()[0]};
    return std::nullopt;
  }

  bool has_result() const { return result.element() != Element::kVoid; }

  Type whole;
  Type result;
};

// Task, or Task<T> where T is the first parameter of the `kind`.
Signature OpenTask(Editor& editor, const TaskType& task, Element kind) {
  Signature open;
  if (!task.has_result())
    return open.Add(Element::kClass, editor.CoreType("System.Threading.Tasks.Task"));
  open.Add(Element::kGeneric)
      .Add(Element::kClass, editor.CoreType("System.Threading.Tasks.Task`1"));
  return open.Number(1).Add(kind).Number(0);
}

// Calls one of Task's static methods that make an ended task. It has one `parameter`, or none.
void MakeTask(Editor& editor, const TaskType& task, std::string_view factory, Bytes parameter) {
  Signature signature;
  signature.Byte(task.has_result() ? kGenericCall : kStaticCall);
  if (task.has_result()) signature.Number(1);
  signature.Number(parameter.empty() ? 0 : 1);
  signature.Add(OpenTask(editor, task, Element::kMethodParameter).bytes());
  if (!parameter.empty()) signature.Add(parameter);
  Token method = editor.Member(editor.CoreType("System.Threading.Tasks.Task"), factory, signature);
  if (task.has_result()) {
    method = editor.Instantiate(
        method, Signature().Byte(kInstantiationSignature).Number(1).Add(task.result));
  }
  editor.code().Emit(Op::kCall, method);
  if (task.whole.IsReference()) return;
  Signature constructor;
  constructor.Byte(kInstanceCall).Number(1).Add(Element::kVoid);
  constructor.Add(OpenTask(editor, task, Element::kTypeParameter).bytes());
  editor.code().Emit(Op::kNewobj, editor.Member(editor.TokenOf(task.whole), ".ctor", constructor));
}

void ClearOutParameters(Editor& editor, uint64_t which) {
  const TypeList& parameters = editor.signature().parameters;
  for (uint32_t i = 0; which != 0; ++i, which >>= 1) {
    if ((which & 1) == 0 || parameters[i].element() != Element::kByRef) continue;
    // A caller that does not want the value may pass a null reference.
    const Label done = editor.code().NewLabel();
    editor.LoadParameter(i);
    editor.code().Branch(Op::kBrfalse, done);
    editor.LoadParameter(i);
    editor.code().Emit(Op::kInitobj, editor.TokenOf(parameters[i].Target()));
    editor.code().Place(done);
  }
}

void Return(Editor& editor, const FaultProbe& probe) {
  ClearOutParameters(editor, probe.out_parameters);
  const auto task = TaskType::Of(editor.metadata(), editor.signature().result);
  PushConstant(editor, task ? task->result : editor.signature().result, probe.value);
  if (task && task->has_result()) {
    MakeTask(editor, *task, "FromResult",
             Signature().Add(Element::kMethodParameter).Number(0).bytes());
  } else if (task) {
    MakeTask(editor, *task, "get_CompletedTask", {});
  }
  editor.code().Emit(Op::kRet);
}

void Throw(Editor& editor, const FaultProbe& probe) {
  Assembler& code = editor.code();
  for (uint32_t i = 0; i < probe.strings; ++i) {
    if (i == probe.message_at) {
      code.Emit(Op::kLdstr, editor.String(probe.message));
    } else {
      code.Emit(Op::kLdnull);
    }
  }
  code.Emit(Op::kNewobj, probe.constructor);
  if (!probe.is_async) return code.Emit(Op::kThrow);
  const auto task = TaskType::Of(editor.metadata(), editor.signature().result);
  if (!task) return editor.Refuse("it is async, but returns no task to put an exception in");
  MakeTask(editor, *task, "FromException",
           Signature().Add(Element::kClass, editor.CoreType("System.Exception")).bytes());
  code.Emit(Op::kRet);
}

}  // namespace

Type ConstantTypeOf(const Metadata& metadata, Type result) {
  if (const auto task = TaskType::Of(metadata, result)) result = task->result;
  const Type inside = InsideNullable(metadata, result);
  return inside.bytes().empty() ? result : inside;
}

std::string_view WeaveFault(const Method& method, const FaultProbe& probe, WovenBody& out) {
  Editor editor(method, out);
  if (editor.refused()) return editor.Finish();
  Assembler& code = editor.code();
  NativeCalls natives(editor);
  Report report{natives.FindSite(probe.site, method.type), Occasion::kEntry};
  if (probe.kind != FaultProbe::Kind::kDelay) report.fault = code.NewLabel();
  const Label body = code.NewLabel();
  natives.BranchUnlessWanted(report.site, body);
  natives.MakeReport(report, KeepArguments(editor));
  if (report.fault) {
    code.Branch(Op::kBr, body);
    code.Place(*report.fault);
    (probe.kind == FaultProbe::Kind::kReturn ? Return : Throw)(editor, probe);
  }
  code.Place(body);
  // The body may begin with a try block, which is best entered by falling into it.
  code.Emit(Op::kNop);
  editor.ForEachInstruction([&](const Instruction& instruction) { code.Copy(instruction); });
  return editor.Finish();
}

}  // namespace hotwick::rewrite::il
