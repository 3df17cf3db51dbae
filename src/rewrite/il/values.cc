#include "rewrite/il/values.h"

namespace hotwick::rewrite::il {

Slot DescribeLocal(Editor& editor, Local local, Type type) {
  Slot slot{.local = local, .by_ref = type.element() == Element::kByRef};
  if (slot.by_ref) type = type.Target();
  const Element element = type.element();
  if (type.IsReference()) {
    slot.element = Element::kObject;
  } else if (element == Element::kPointer || element == Element::kFunctionPointer) {
    slot.element = Element::kNativeUnsigned;
  } else if (element == Element::kValueType || element == Element::kGeneric ||
             element == Element::kTypeParameter || element == Element::kMethodParameter) {
    slot.element = Element::kValueType;
    slot.type = editor.TokenOf(type);
  } else if (element != Element::kVoid && element != Element::kTypedReference &&
             element != Element::kByRef) {
    slot.element = element;
  }
  return slot;
}

Slot KeepValue(Editor& editor, Type type) {
  // These types make the JIT load no class that the method might do without.
  Signature held;
  if (type.element() == Element::kByRef) {
    held.Add(Element::kByRef).Add(Element::kU1);
  } else {
    held.Add(type.IsReference() ? Type::Of(Element::kObject) : type);
  }
  const Local local = editor.AddLocal(held.type());
  editor.Store(local);
  return DescribeLocal(editor, local, type);
}

Slot KeepThis(Editor& editor) {
  if (!editor.signature().has_this) return {};
  const Signature own = editor.OwnType(editor.declaring_type());
  editor.code().Emit(Op::kLdarg, 0);
  if (own.type().IsReference()) return KeepValue(editor, own.type());
  return KeepValue(editor, Signature().Add(Element::kByRef).Add(own.type()).type());
}

Slot KeepOwnField(Editor& editor, Token field) {
  if (field == 0 || !editor.signature().has_this) return {};
  editor.AccessOwnField(Op::kLdfld, field);
  return KeepValue(editor, FieldTypeIn(editor.metadata().SignatureOf(field)));
}

Values KeepArguments(Editor& editor) {
  Values values;
  values[kThisValue] = KeepThis(editor);
  const TypeList& parameters = editor.signature().parameters;
  for (uint32_t i = 0; i < parameters.size() && !values.full(); ++i) {
    editor.LoadParameter(i);
    values.AddVariable(KeepValue(editor, parameters[i]));
  }
  return values;
}

}  // namespace hotwick::rewrite::il
