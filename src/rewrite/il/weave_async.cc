// trace and step in an async method's MoveNext. A call begins at the first run, and ends just
// before the builder is given the result or the exception. The state machine has no room for the
// start, so between runs the natives keep it under the task's id.

#include <algorithm>

#include "rewrite/il/call_marks.h"
#include "rewrite/il/weave.h"

namespace hotwick::rewrite::il {
namespace {

constexpr auto kNotStarted = static_cast<uint32_t>(-1);

bool IsKnownBuilder(const Metadata& metadata, Type builder) {
  constexpr std::array<std::string_view, 4> kNames = {
      "AsyncTaskMethodBuilder", "AsyncTaskMethodBuilder`1", "AsyncValueTaskMethodBuilder",
      "AsyncValueTaskMethodBuilder`1"};
  return std::ranges::any_of(kNames, [&](std::string_view name) {
    return metadata.IsCalled(builder, "System.Runtime.CompilerServices", name);
  });
}

class AsyncWeaver {
 public:
  AsyncWeaver(Editor& editor, const StateMachine& machine, Type builder, const CallProbe& probe)
      : editor_(editor),
        machine_(machine),
        builder_(builder),
        marks_(editor, natives_, probe, machine.outer) {}

  void Weave() {
    BeginOrResume();
    editor_.ForEachInstruction([&](const Instruction& instruction) {
      marks_.MarkLine(instruction);
      const std::string_view called = BuilderMethodOf(instruction);
      if (called == "AwaitUnsafeOnCompleted" || called == "AwaitOnCompleted") Suspend();
      if (called == "SetResult") End(Occasion::kReturn, builder_.Arguments()[0]);
      if (called == "SetException") End(Occasion::kThrow, Type::Of(Element::kObject));
      code_.Copy(instruction);
    });
    if (returns_ > 1 || throws_ != 1) editor_.Refuse("its state machine has an unknown shape");
  }

 private:
  std::string_view BuilderMethodOf(const Instruction& instruction) const {
    if (instruction.op != Op::kCall) return {};
    const Metadata& metadata = editor_.metadata();
    Token callee = instruction.operand;
    if (TableOf(callee) == Table::kMethodSpec) callee = metadata.ParentOf(callee);
    const bool of_builder =
        builder_.element() == Element::kGeneric
            ? std::ranges::equal(metadata.GenericParentOf(callee).bytes(), builder_.bytes())
            : metadata.ParentOf(callee) == builder_.Definition();
    return of_builder ? metadata.NameOf(callee) : std::string_view();
  }

  // The builder has a task by now, and has not ended it.
  void PushSiteAndTask() {
    natives_.Push(marks_.site());
    const bool is_generic = builder_.element() == Element::kGeneric;
    const auto open = [&](Element kind, std::string_view plain, std::string_view generic) {
      Signature type;
      if (!is_generic) return type.Add(kind, editor_.CoreType(plain));
      type.Add(Element::kGeneric).Add(kind, editor_.CoreType(generic));
      return type.Number(1).Add(Element::kTypeParameter).Number(0);
    };
    const Signature task =
        open(Element::kClass, "System.Threading.Tasks.Task", "System.Threading.Tasks.Task`1");
    editor_.AccessOwnField(Op::kLdflda, machine_.builder);
    if (editor_.metadata().NameOf(builder_.Definition()).starts_with("AsyncTask")) {
      code_.Emit(Op::kCall, Getter(editor_.TokenOf(builder_), "get_Task", task));
    } else {
      const Signature value = open(Element::kValueType, "System.Threading.Tasks.ValueTask",
                                   "System.Threading.Tasks.ValueTask`1");
      Signature exact;
      exact.Add(value.type(), {.of_type = builder_.Arguments()});
      if (!value_task_) value_task_ = editor_.AddLocal(exact.type());
      code_.Emit(Op::kCall, Getter(editor_.TokenOf(builder_), "get_Task", value));
      editor_.Store(*value_task_);
      editor_.LoadAddress(*value_task_);
      code_.Emit(Op::kCall, Getter(editor_.TokenOf(exact.type()), "AsTask", task));
    }
    code_.Emit(Op::kCallvirt, Getter(task_, "get_Id", Signature().Add(Element::kI4)));
  }

  Token Getter(Token type, std::string_view name, const Signature& result) {
    return editor_.Member(type, name,
                          Signature().Byte(kInstanceCall).Number(0).Add(result.bytes()));
  }

  // Unless this is the first run. It stays 0 for a call that began before the probe.
  void FindStart(bool ends) {
    const Label done = code_.NewLabel();
    editor_.Load(first_run_);
    code_.Branch(Op::kBrtrue, done);
    PushSiteAndTask();
    code_.Int(ends ? 1 : 0);
    natives_.Call(editor_.natives().find_call);
    editor_.Store(marks_.start());
    code_.Place(done);
  }

  void BeginOrResume() {
    const Label resumed = code_.NewLabel();
    code_.Emit(Op::kLdcI8, 0);
    editor_.Store(marks_.start());
    editor_.AccessOwnField(Op::kLdfld, machine_.state);
    code_.Int(kNotStarted);
    code_.Emit(Op::kCeq);
    editor_.Store(first_run_);
    editor_.Load(first_run_);
    code_.Branch(Op::kBrfalse, resumed);
    marks_.Begin();
    code_.Place(resumed);
    if (marks_.is_step()) FindStart(false);
  }

  // The builder makes the task at the first await, and by the time that returns, another thread may
  // have ended the call. An await of a task that never ends makes it beforehand, from the same
  // state.
  void MakeTask() {
    const Token source = editor_.CoreType("System.Threading.Tasks.TaskCompletionSource");
    Signature awaiter;
    awaiter.Add(Element::kValueType,
                editor_.CoreType("System.Runtime.CompilerServices.TaskAwaiter"));
    if (!never_) never_ = editor_.AddLocal(awaiter.type());
    code_.Emit(Op::kNewobj, Getter(source, ".ctor", Signature().Add(Element::kVoid)));
    code_.Emit(Op::kCall, Getter(source, "get_Task", Signature().Add(Element::kClass, task_)));
    code_.Emit(Op::kCall, Getter(task_, "GetAwaiter", awaiter));
    editor_.Store(*never_);

    Signature await;
    await.Byte(kInstanceCall | kGenericCall).Number(2).Number(2).Add(Element::kVoid);
    for (uint32_t i = 0; i < 2; ++i)
      await.Add(Element::kByRef).Add(Element::kMethodParameter).Number(i);
    const Token open = editor_.Member(editor_.TokenOf(builder_), "AwaitUnsafeOnCompleted", await);
    editor_.AccessOwnField(Op::kLdflda, machine_.builder);
    editor_.LoadAddress(*never_);
    code_.Emit(Op::kLdarg, 0);
    if (own_.type().IsReference()) {
      if (!self_) self_ = editor_.AddLocal(own_.type());
      editor_.Store(*self_);
      editor_.LoadAddress(*self_);
    }
    Signature arguments;
    arguments.Byte(kInstantiationSignature).Number(2).Add(awaiter.bytes()).Add(own_.bytes());
    code_.Emit(Op::kCall, editor_.Instantiate(open, arguments));
  }

  void Suspend() {
    const Label done = code_.NewLabel();
    editor_.Load(first_run_);
    code_.Branch(Op::kBrfalse, done);
    editor_.Load(marks_.start());
    code_.Branch(Op::kBrfalse, done);
    MakeTask();
    PushSiteAndTask();
    editor_.Load(marks_.start());
    natives_.Call(editor_.natives().suspend_call);
    code_.Int(0);
    editor_.Store(first_run_);
    code_.Place(done);
  }

  // The outcome, if there is one, is on top of the stack.
  void End(Occasion occasion, Type outcome) {
    ++(occasion == Occasion::kThrow ? throws_ : returns_);
    const Label done = code_.NewLabel();
    FindStart(true);
    editor_.Load(marks_.start());
    code_.Branch(Op::kBrfalse, done);
    marks_.End(occasion, done);
    if (marks_.reports()) {
      Values values;
      if (!outcome.bytes().empty()) {
        code_.Emit(Op::kDup);
        values[kOutcomeValue] = KeepValue(editor_, outcome);
      }
      values[kThisValue] = KeepOwnField(editor_, machine_.self);
      for (const Token field : machine_.arguments) {
        if (!values.full()) values.AddVariable(KeepOwnField(editor_, field));
      }
      marks_.MakeReport(occasion, values);
    }
    code_.Place(done);
  }

  Editor& editor_;
  const StateMachine& machine_;
  Type builder_;
  Assembler& code_ = editor_.code();
  NativeCalls natives_{editor_};
  CallMarks marks_;
  Signature own_ = editor_.OwnType(editor_.declaring_type());
  Token task_ = editor_.CoreType("System.Threading.Tasks.Task");
  Local first_run_ = editor_.AddLocal(Element::kI4);
  std::optional<Local> never_;
  std::optional<Local> self_;
  std::optional<Local> value_task_;
  int returns_ = 0;
  int throws_ = 0;
};

}  // namespace

std::string_view WeaveAsyncCalls(const Method& move_next, const StateMachine& machine,
                                 const CallProbe& probe, WovenBody& out) {
  const Type builder = FieldTypeIn(move_next.metadata.SignatureOf(machine.builder));
  if (!IsKnownBuilder(move_next.metadata, builder)) {
    return "it is async void, or has an async builder of its own, so its end cannot be seen";
  }
  Editor editor(move_next, out);
  if (!editor.refused()) AsyncWeaver(editor, machine, builder, probe).Weave();
  return editor.Finish();
}

}  // namespace hotwick::rewrite::il
