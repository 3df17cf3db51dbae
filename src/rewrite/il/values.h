#pragma once

// The values of a report. Each has a local of ours, so that none of the method's own has its
// address taken, which would keep it out of the registers.

#include <array>
#include <cstdint>
#include <span>

#include "rewrite/il/editor.h"

namespace hotwick::rewrite::il {

struct Slot {
  Local local{};
  Element element = Element::kNone;  // kValueType stands for `type`; kNone for no value.
  Token type = 0;
  bool by_ref = false;
};

// For a local that is there already.
Slot DescribeLocal(Editor& editor, Local local, Type type);
// Moves the top of the stack to a new local.
Slot KeepValue(Editor& editor, Type type);
// No value in a static method.
Slot KeepThis(Editor& editor);
// A FieldDef of `this`. No value there either, nor if the field is 0.
Slot KeepOwnField(Editor& editor, Token field);

class Values {
 public:
  Slot& operator[](uint32_t index) { return slots_[index]; }
  bool full() const { return count_ == kMaxValues; }
  // Not when full.
  void AddVariable(const Slot& slot) { slots_[count_++] = slot; }
  std::span<const Slot> view() const { return {slots_.data(), count_}; }

 private:
  std::array<Slot, kMaxValues> slots_{};
  uint32_t count_ = kFirstVariable;
};

// `this` and the arguments, as they are now.
Values KeepArguments(Editor& editor);

}  // namespace hotwick::rewrite::il
