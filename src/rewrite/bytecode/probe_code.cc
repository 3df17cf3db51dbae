// The probes in a method's body, and what all probes share.

#include "rewrite/bytecode/probe_code.h"

namespace hotwick::bytecode {
namespace {

constexpr uint8_t kArrayOfLong = 11;

}  // namespace

void ProbeCode::StepLine(const State& state, uint16_t line) {
  PutAway(state.stack());
  out_.BeginGuard(in_body_);
  out_.Load(start_);
  out_.LeaveGuardIf(kIfeq);
  out_.Load(start_);
  out_.Push(line);
  out_.Call(Native::kStepLine);
  out_.EndGuard(state.locals());
  BringBack();
}

void ProbeCode::Log(const State& state, const Place& place, std::span<const Local> values) {
  PutAway(state.stack());
  out_.BeginGuard(in_body_);
  LeaveUnlessWanted(place.site);
  out_.Push(place.site);
  out_.Push(place.tag);
  PushValues(values);
  out_.Call(Native::kLog);
  out_.EndGuard(state.locals());
  BringBack();
}

void ProbeCode::Watch(Types locals, Types stack, const Insertion& insertion, const Type& value,
                      bool has_owner) {
  PutAway(stack);
  if (!ok_ || stack.size() < value.slots() + (has_owner ? 1 : 0)) return;
  const size_t value_at = stack.size() - value.slots();
  const Local owner = has_owner ? put_away_[value_at - 1] : Local{};
  const bool is_write = insertion.kind == Insertion::Kind::kWrite;

  out_.BeginGuard(in_body_);
  if (is_write && owner.type.can_be_passed()) {  // The write will throw if it is null.
    out_.Load(owner);
    out_.LeaveGuardIf(kIfnull);
  }
  LeaveUnlessWanted(insertion.place.site);
  out_.Push(insertion.place.site);
  out_.Push(insertion.place.tag);
  PushObject(owner);
  const Sort sort = value.sort();
  if (sort == Sort::kReference) {
    PushObject(put_away_[value_at]);
    out_.Call(Native::kWatchObject);
  } else {
    out_.Load(put_away_[value_at]);
    if (sort == Sort::kInt) out_.Op(kI2l);
    if (sort == Sort::kFloat) out_.Op(kF2d);
    out_.Call(sort <= Sort::kLong ? Native::kWatchLong : Native::kWatchDouble);
  }
  out_.EndGuard(locals);
  BringBack(has_owner && !is_write ? value_at - 1 : SIZE_MAX);
}

void ProbeCode::LeaveUnlessWanted(uint32_t site) {
  out_.Push(site);
  out_.Call(Native::kWanted);
  out_.LeaveGuardIf(kIfeq);
}

void ProbeCode::PushValues(std::span<const Local> values) {
  PushArray(values, true);
  PushArray(values, false);
}

void ProbeCode::PushArray(std::span<const Local> values, bool of_objects) {
  const auto belongs = [&](const Local& value) {
    return value.type.can_be_passed() && value.type.is_object() == of_objects;
  };
  while (!values.empty() && !belongs(values.back())) values = values.first(values.size() - 1);
  if (values.empty()) return out_.Op(kAconstNull);
  out_.Push(static_cast<uint32_t>(values.size()));
  if (of_objects) {
    out_.OpOnClass(kAnewarray, kObjectName);
  } else {
    out_.Op(kNewarray);
    out_.Op(kArrayOfLong);
  }
  for (uint32_t i = 0; i < values.size(); ++i) {
    if (!belongs(values[i])) continue;
    const Sort sort = values[i].type.sort();
    out_.Op(kDup);
    out_.Push(i);
    out_.Load(values[i]);
    if (sort == Sort::kInt) out_.Op(kI2l);
    if (sort == Sort::kFloat) out_.Call(Native::kFloatBits);
    if (sort == Sort::kDouble) out_.Call(Native::kDoubleBits);
    out_.Op(of_objects ? kAastore : kLastore);
  }
}

void ProbeCode::PushObject(const Local& local) {
  if (local.type.is_object()) return out_.Load(local);
  out_.Op(kAconstNull);
}

// What a local still holds is loaded from there again, so that the message of a later
// NullPointerException names the same variable.
void ProbeCode::PutAway(Types stack) {
  kept_before_ = out_.kept();
  put_away_.Clear();
  ok_ = put_away_.Resize(stack.size()) && ok_;
  for (size_t i = put_away_.size(); i-- > 0;) {
    const Type& type = stack[i];
    if (type.is_top()) {
      put_away_[i] = {};
    } else if (type.copy_of >= 0) {
      out_.Drop(type);
      put_away_[i] = {type, static_cast<size_t>(type.copy_of)};
    } else {
      put_away_[i] = out_.Keep(type);
    }
  }
}

void ProbeCode::BringBack(size_t but) {
  for (size_t i = 0; i < put_away_.size(); ++i) {
    const Local& local = put_away_[i];
    if (local.type.is_top() || i == but) continue;
    out_.Load(local);
    // The program may give the object up and jump back, which no uninitialized local may do.
    if (local.type.is_uninitialized() && local.type.copy_of < 0) {
      out_.Op(kAconstNull);
      out_.Store(local);
    }
  }
  out_.ReleaseFrom(kept_before_);
}

}  // namespace hotwick::bytecode
