// trace and step in a plain method:
//
//   begin
//   try { try { the body } filter { keep the exception; answer no } } fault { end }
//   end; return
//
// Nothing is caught, so an exception keeps its stack trace, and filters run when they did before.

#include "rewrite/il/call_marks.h"
#include "rewrite/il/weave.h"

namespace hotwick::rewrite::il {
namespace {

constexpr size_t kMaxTailCalls = 4096;

class CallWeaver {
 public:
  CallWeaver(Editor& editor, const CallProbe& probe)
      : editor_(editor), marks_(editor, natives_, probe, editor.declaring_type()) {}

  void Weave() {
    if (marks_.reports()) values_ = KeepArguments(editor_);
    const Type type = editor_.signature().result;
    if (type.element() != Element::kVoid) result_ = editor_.AddLocal(type);
    marks_.Begin();
    const Label start = code_.Here();
    editor_.ForEachInstruction([&](const Instruction& instruction) { Rewrite(instruction); });
    AddHandlers(start);
    for (const TailCall& call : tail_calls_) FinishTailCall(call);
    code_.Place(exit_);
    End(Occasion::kReturn,
        result_ && marks_.reports() ? DescribeLocal(editor_, *result_, type) : Slot{});
    if (result_) editor_.Load(*result_);
    code_.Emit(Op::kRet);
  }

 private:
  // It cannot be made in a try block, and a plain call in its place could overflow the stack. So
  // its operands wait in locals while the block is left, and the probed call ends before it.
  struct TailCall {
    const Instruction* instruction;
    Label label;
    uint32_t first_local = 0;
    uint32_t operands = 0;
  };

  void Rewrite(const Instruction& instruction) {
    marks_.MarkLine(instruction);
    if (instruction.op == Op::kRet) {
      if (result_) editor_.Store(*result_);
      code_.Branch(Op::kLeave, exit_);
    } else if (instruction.tail || instruction.op == Op::kJmp) {
      TailCall call{&instruction, code_.NewLabel()};
      if (instruction.tail) KeepOperands(call);
      code_.Branch(Op::kLeave, call.label);
      if (!tail_calls_.Push(call)) editor_.Refuse("it has too many tail calls");
    } else {
      code_.Copy(instruction);
    }
  }

  void KeepOperands(TailCall& call) {
    const Metadata& metadata = editor_.metadata();
    Token callee = call.instruction->operand;
    Instantiation instantiation;
    if (TableOf(callee) == Table::kMethodSpec) {
      instantiation.of_method =
          TypeList::Counted(metadata.SignatureOf(callee)).value_or(TypeList{});
      callee = metadata.ParentOf(callee);
    }
    instantiation.of_type = metadata.GenericParentOf(callee).Arguments();
    const auto signature = MethodSignature::Read(metadata.SignatureOf(callee));
    if (!signature) return editor_.Refuse("it makes a tail call with an unusual signature");
    const auto add = [&](Type type) {
      const auto local = static_cast<uint32_t>(editor_.AddLocal(type));
      if (call.operands++ == 0) call.first_local = local;
    };
    if (signature->has_this) add(ReceiverOf(*call.instruction, callee).type());
    Reader parameters(signature->parameters.bytes());
    while (!parameters.rest().empty()) {
      add(Signature().Add(Type::Take(parameters), instantiation).type());
    }
    if (call.instruction->op == Op::kCalli) add(Type::Of(Element::kNativeInt));
    for (uint32_t i = call.operands; i-- > 0;)
      editor_.Store(static_cast<Local>(call.first_local + i));
  }

  Signature ReceiverOf(const Instruction& instruction, Token callee) {
    const Metadata& metadata = editor_.metadata();
    const Token parent = metadata.ParentOf(callee);
    bool by_ref = instruction.constrained;
    if (instruction.op != Op::kCallvirt) {
      if (TableOf(parent) == Table::kTypeSpec) {
        by_ref = !metadata.GenericParentOf(callee).IsReference();
      } else if (TableOf(parent) == Table::kTypeDef) {
        by_ref = metadata.IsValueType(parent);
      } else {
        editor_.Refuse("it makes a tail call on what may be an object or a struct");
      }
    }
    return by_ref ? Signature().Add(Element::kByRef).Add(Element::kU1)
                  : Signature().Add(Element::kObject);
  }

  void FinishTailCall(const TailCall& call) {
    code_.Place(call.label);
    End(Occasion::kReturn, {});
    for (uint32_t i = 0; i < call.operands; ++i)
      editor_.Load(static_cast<Local>(call.first_local + i));
    code_.Copy(*call.instruction);
  }

  void AddHandlers(Label start) {
    Slot exception;
    if (marks_.reports()) {
      const Label filter = code_.Here();
      exception = KeepValue(editor_, Type::Of(Element::kObject));
      code_.Int(0);
      code_.Emit(Op::kEndfilter);
      const Label never = code_.Here();
      code_.Emit(Op::kPop);
      code_.Emit(Op::kRethrow);
      code_.AddClause({ClauseKind::kFilter, start, filter, never, code_.Here(), filter});
    }
    const Label fault = code_.Here();
    End(Occasion::kThrow, exception);
    code_.Emit(Op::kEndfinally);
    code_.AddClause({ClauseKind::kFault, start, fault, fault, code_.Here()});
  }

  void End(Occasion occasion, const Slot& outcome) {
    const Label done = code_.NewLabel();
    marks_.End(occasion, done);
    values_[kOutcomeValue] = outcome;
    marks_.MakeReport(occasion, values_);
    code_.Place(done);
  }

  Editor& editor_;
  Assembler& code_ = editor_.code();
  NativeCalls natives_{editor_};
  CallMarks marks_;
  Values values_;
  std::optional<Local> result_;
  Label exit_ = code_.NewLabel();
  base::Array<TailCall> tail_calls_{kMaxTailCalls};
};

}  // namespace

std::string_view WeaveCalls(const Method& method, const CallProbe& probe, WovenBody& out) {
  Editor editor(method, out);
  if (!editor.refused()) CallWeaver(editor, probe).Weave();
  return editor.Finish();
}

}  // namespace hotwick::rewrite::il
