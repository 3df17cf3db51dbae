#include "rewrite/il/native_calls.h"

namespace hotwick::rewrite::il {
namespace {

constexpr uint32_t kMaxTypeArguments = 64;

}  // namespace

void NativeCalls::Push(const Word& word) {
  if (word.local) {
    editor_.Load(*word.local);
  } else {
    code_.Int(word.constant);
  }
}

void NativeCalls::CallAddress(uintptr_t address, Transition transition,
                              std::initializer_list<Element> types, uint32_t words) {
  Signature signature;
  signature.Byte(kUnmanagedCall).Number(static_cast<uint32_t>(types.size()) - 1 + words);
  if (transition == Transition::kNone) {
    if (no_transition_ == 0) {
      no_transition_ =
          editor_.CoreType("System.Runtime.CompilerServices.CallConvSuppressGCTransition");
    }
    signature.Add(Element::kOptionalModifier, no_transition_);
  }
  for (const Element type : types) signature.Add(type);
  for (uint32_t i = 0; i < words; ++i) signature.Add(Element::kNativeInt);
  code_.Emit(Op::kLdcI8, address);
  code_.Emit(Op::kConvI);
  code_.Emit(Op::kCalli, editor_.StandAlone(signature.bytes()));
}

// The JIT makes a constant of these two, or a look-up in shared code.
void NativeCalls::PushClassId(Token type) {
  if (to_class_id_ == 0) {
    const Token handle = editor_.CoreType("System.RuntimeTypeHandle");
    Signature signature;
    signature.Byte(kStaticCall).Number(1).Add(Element::kNativeInt).Add(Element::kValueType, handle);
    to_class_id_ = editor_.Member(handle, "ToIntPtr", signature);
  }
  code_.Emit(Op::kLdtoken, type);
  code_.Emit(Op::kCall, to_class_id_);
}

void NativeCalls::PushInstantiation(uint32_t site, const DeclaringType& type, uint32_t count) {
  const auto push_parameters = [&](Element kind, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; ++i) {
      PushClassId(editor_.TokenOf(Signature().Add(kind).Number(i).type()));
    }
  };
  code_.Int(site);
  code_.Int(count);
  PushClassId(editor_.TokenOf(editor_.OwnType(type).type()));
  push_parameters(Element::kMethodParameter, 0, editor_.signature().type_parameters);
  push_parameters(Element::kTypeParameter, type.type_parameters,
                  editor_.declaring_type().type_parameters);
}

Word NativeCalls::FindSite(uint32_t site, const DeclaringType& type) {
  const uint32_t parameters =
      editor_.declaring_type().type_parameters + editor_.signature().type_parameters;
  if (parameters == 0) return {site};
  const uint32_t count = 1 + parameters - type.type_parameters;
  if (parameters > kMaxTypeArguments || parameters < type.type_parameters) {
    editor_.Refuse("it has too many type parameters");
    return {site};
  }
  const Local found = editor_.AddLocal(Element::kI4);
  const auto ask = [&](auto* native, Transition transition) {
    PushInstantiation(site, type, count);
    CallAddress(reinterpret_cast<uintptr_t>(native), transition,
                {Element::kI4, Element::kI4, Element::kI4}, count);
    editor_.Store(found);
  };
  const Label known = code_.NewLabel();
  ask(editor_.natives().instantiation, Transition::kNone);
  editor_.Load(found);
  code_.Int(Natives::kUnknownInstantiation);
  code_.Branch(Op::kBneUn, known);
  ask(editor_.natives().learn_instantiation, Transition::kNormal);
  code_.Place(known);
  return {.local = found};
}

void NativeCalls::BranchUnlessWanted(const Word& site, Label target) {
  Push(site);
  Call(editor_.natives().wanted);
  code_.Branch(Op::kBrfalse, target);
}

void NativeCalls::PushValue(const Slot& slot) {
  const bool absent = slot.element == Element::kNone;
  const uint32_t by_ref = slot.by_ref && !absent ? kByRefBit : 0;
  if (absent) {
    code_.Int(0);
  } else {
    editor_.LoadAddress(slot.local);
  }
  code_.Emit(Op::kConvU);
  if (slot.element != Element::kValueType) {
    code_.Int(2 * static_cast<uint32_t>(slot.element) + by_ref);
    code_.Emit(Op::kConvU);
    return;
  }
  PushClassId(slot.type);
  if (by_ref == 0) return;
  code_.Int(by_ref);
  code_.Emit(Op::kConvU);
  code_.Emit(Op::kOr);
}

void NativeCalls::MakeReport(const Report& report, const Values& values) {
  if (!scratch_) {
    scratch_ = {editor_.AddLocal(Element::kI4), editor_.AddLocal(Element::kI8),
                editor_.AddLocal(Element::kI4)};
  }
  const auto [tries, errand, next] = *scratch_;
  const auto count = static_cast<uint32_t>(values.view().size());
  const Label done = code_.NewLabel();
  code_.Int(kMaxTries);
  editor_.Store(tries);

  const Label again = code_.Here();
  editor_.Load(tries);
  code_.Int(1);
  code_.Emit(Op::kSub);
  editor_.Store(tries);
  Push(report.site);
  code_.Int(static_cast<uint32_t>(report.occasion));
  Push(report.ticket);
  code_.Emit(Op::kConvU8);
  editor_.Load(tries);
  code_.Int(count);
  for (const Slot& slot : values.view()) PushValue(slot);
  CallAddress(reinterpret_cast<uintptr_t>(editor_.natives().report), Transition::kNone,
              {Element::kI8, Element::kI4, Element::kI4, Element::kI8, Element::kI4, Element::kI4},
              2 * count);
  editor_.Store(errand);
  editor_.Load(errand);
  code_.Branch(Op::kBrfalse, done);

  Push(report.site);
  editor_.Load(errand);
  CallAddress(reinterpret_cast<uintptr_t>(editor_.natives().run_errand), Transition::kNormal,
              {Element::kI4, Element::kI4, Element::kI8});
  editor_.Store(next);
  if (report.fault) {
    editor_.Load(next);
    code_.Int(static_cast<uint32_t>(Next::kMakeFault));
    code_.Branch(Op::kBeq, *report.fault);
  }
  editor_.Load(next);
  code_.Int(static_cast<uint32_t>(Next::kReportAgain));
  code_.Branch(Op::kBneUn, done);
  editor_.Load(tries);
  code_.Branch(Op::kBrtrue, again);
  code_.Place(done);
}

}  // namespace hotwick::rewrite::il
