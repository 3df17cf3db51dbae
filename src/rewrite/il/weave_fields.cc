// watch: a report after each access, so that one which throws is none.

#include <algorithm>

#include "rewrite/il/native_calls.h"
#include "rewrite/il/weave.h"

namespace hotwick::rewrite::il {
namespace {

using Owner = WatchedField::Owner;

constexpr size_t kMaxFieldsInMethod = 1024;

bool Writes(Op op) { return op == Op::kStfld || op == Op::kStsfld; }
bool Reads(Op op) { return op == Op::kLdfld || op == Op::kLdsfld; }

const WatchedField* Find(const FieldProbe& probe, Token token) {
  const auto found = std::ranges::lower_bound(probe.fields, token, {}, &WatchedField::token);
  return found == probe.fields.end() || found->token != token ? nullptr : &*found;
}

const WatchedField* AccessedBy(const Instruction& instruction, const FieldProbe& probe) {
  const bool wanted = Writes(instruction.op) || (probe.reads && Reads(instruction.op));
  return wanted ? Find(probe, instruction.operand) : nullptr;
}

// Every byte is tried as an opcode, which is quick and can only find too much.
const WatchedField* MayUse(Bytes code, const FieldProbe& probe) {
  for (size_t at = 0; at + sizeof(Token) < code.size(); ++at) {
    const Op op{code[at]};
    if (op < Op::kLdfld || op > Op::kStsfld) continue;
    const Token token = Reader(code.subspan(at + 1)).Fixed(sizeof(Token));
    if (const WatchedField* field = Find(probe, token)) return field;
  }
  return nullptr;
}

class FieldWeaver {
 public:
  explicit FieldWeaver(Editor& editor) : editor_(editor) {}

  void Rewrite(const Instruction& instruction, const WatchedField& field) {
    const Slots slots = SlotsFor(field);
    const bool writes = Writes(instruction.op);
    Values values;
    values[kOutcomeValue] = slots.value;
    if (writes) editor_.Store(slots.value.local);
    // A struct that is read from may be on the stack itself, and not its address.
    if ((instruction.op == Op::kStfld && field.owner != Owner::kUnknown) ||
        (instruction.op == Op::kLdfld && field.owner == Owner::kObject)) {
      code_.Emit(Op::kDup);
      editor_.Store(slots.owner.local);
      values[kThisValue] = slots.owner;
    }
    if (writes) {
      if (instruction.op == Op::kStfld) code_.Emit(Op::kDup);
      code_.Emit(instruction.op == Op::kStfld ? Op::kLdfld : Op::kLdsfld, field.token);
      editor_.Store(slots.old.local);
      values[kOldValue] = slots.old;
      editor_.Load(slots.value.local);
    }
    code_.Copy(instruction);

    const Label done = code_.NewLabel();
    natives_.BranchUnlessWanted({field.site}, done);
    if (!writes) {
      code_.Emit(Op::kDup);
      editor_.Store(slots.value.local);
    }
    natives_.MakeReport({{field.site}, writes ? Occasion::kWrite : Occasion::kRead}, values);
    code_.Place(done);
  }

 private:
  // All the accesses through one token share these.
  struct Slots {
    Token field;
    Slot owner;
    Slot value;
    Slot old;
  };

  Slot NewSlot(Type type) { return DescribeLocal(editor_, editor_.AddLocal(type), type); }

  Slot NewOwner(const WatchedField& field) {
    if (field.owner != Owner::kStruct) return NewSlot(Type::Of(Element::kObject));
    const Local local = editor_.AddLocal(Signature().Add(Element::kByRef).Add(Element::kU1).type());
    return {local, Element::kValueType, editor_.metadata().ParentOf(field.token), true};
  }

  Slots SlotsFor(const WatchedField& field) {
    const Slots* known = std::ranges::find(slots_, field.token, &Slots::field);
    if (known != slots_.end()) return *known;
    const Metadata& metadata = editor_.metadata();
    Signature type;
    type.Add(FieldTypeIn(metadata.SignatureOf(field.token)),
             {.of_type = metadata.GenericParentOf(field.token).Arguments()});
    const Slots slots{field.token, NewOwner(field), NewSlot(type.type()), NewSlot(type.type())};
    if (!slots_.Push(slots)) editor_.Refuse("it uses too many of the watched fields");
    return slots;
  }

  Editor& editor_;
  Assembler& code_ = editor_.code();
  NativeCalls natives_{editor_};
  base::Array<Slots> slots_{kMaxFieldsInMethod};
};

}  // namespace

FieldUse FindFieldUse(Bytes body, const FieldProbe& probe) {
  const WatchedField* suspect = MayUse(CodeOf(body), probe);
  if (suspect == nullptr) return {};
  MethodBody method;
  // So that the weaver is asked, and refuses it by name.
  if (!method.Read(body)) return {.accessed = suspect};
  FieldUse use;
  for (const Instruction& instruction : method.instructions()) {
    if (use.accessed == nullptr) use.accessed = AccessedBy(instruction, probe);
    if (use.addressed == nullptr &&
        (instruction.op == Op::kLdflda || instruction.op == Op::kLdsflda)) {
      use.addressed = Find(probe, instruction.operand);
    }
  }
  return use;
}

std::string_view WeaveFields(const Method& method, const FieldProbe& probe, WovenBody& out) {
  Editor editor(method, out);
  FieldWeaver weaver(editor);
  editor.ForEachInstruction([&](const Instruction& instruction) {
    if (const WatchedField* field = AccessedBy(instruction, probe)) {
      weaver.Rewrite(instruction, *field);
    } else {
      editor.code().Copy(instruction);
    }
  });
  return editor.Finish();
}

}  // namespace hotwick::rewrite::il
