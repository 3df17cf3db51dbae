// The probes at a method's entry and exits.

#include <array>

#include "rewrite/bytecode/descriptor.h"
#include "rewrite/bytecode/probe_code.h"

namespace hotwick::bytecode {
namespace {

using Catches = Assembler::Catches;
using Kind = Type::Kind;

Type SelfType(bool is_uninitialized) {
  return is_uninitialized ? Type{Kind::kUninitializedThis} : Type::Object(kObjectName);
}

}  // namespace

void ProbeCode::Enter(const Member& method, const MethodProbes& probes, const State& entry,
                      bool uses_monitors) {
  probes_ = probes;
  result_ = Type::Of(ResultType(method.descriptor));
  self_ = {};
  values_.Clear();
  // The JITs refuse a method in which an exception might leave while a monitor is held.
  in_body_ = uses_monitors ? Catches::kAnything : Catches::kOurErrors;
  ok_ = !method.is_static() || values_.Push({});
  if (probes.calls == Calls::kNothing) return;
  ListArguments(entry, has_exits());
  if (has_exits()) return BeginCall(entry.locals());
  Inject(entry.locals());
}

bool ProbeCode::has_exits() const {
  return probes_.calls == Calls::kCount || probes_.calls == Calls::kRecord ||
         probes_.calls == Calls::kStep;
}

// A handler for the code before super() must have the uninitialized `this` in its frame. So that is
// kept even where calls are only counted.
void ProbeCode::ListArguments(const State& entry, bool keep) {
  const Types locals = entry.locals();
  for (size_t slot = 0; slot < locals.size() && !locals[slot].is_top();) {
    Local local{locals[slot], slot};
    slot += local.type.slots();
    if (keep) {
      if (probes_.calls == Calls::kCount && !local.type.is_uninitialized()) continue;
      out_.Load(local);
      local = out_.Keep(local.type.is_object() ? Type::Object(kObjectName) : local.type);
      if (local.type.is_uninitialized()) self_ = local;
    }
    ok_ = values_.Push(local) && ok_;
  }
}

void ProbeCode::Follow(bool this_is_uninitialized) {
  if (self_.type.is_top() || !ok_ || !out_.ok()) return;
  self_.type = SelfType(this_is_uninitialized);
  out_.Retype(self_);
  values_[0] = self_;
}

void ProbeCode::BeginCall(Types locals) {
  const bool steps = probes_.calls == Calls::kStep;
  out_.Op(steps ? kIconst0 : kLconst0);
  start_ = out_.Keep({steps ? Kind::kInt : Kind::kLong});
  out_.BeginGuard(Catches::kOurErrors);
  out_.Push(probes_.site);
  out_.Call(steps ? Native::kBeginStep : Native::kBegin);
  out_.Store(start_);
  out_.EndGuard(locals);
}

void ProbeCode::ExitByReturn() {
  Follow(false);
  const size_t kept = out_.kept();
  const size_t value_count = values_.size();
  const std::array stack = {result_, Type{}};
  out_.Frame({}, Types(stack).first(result_.is_top() ? 0 : result_.slots()));
  const Local result = result_.is_top() ? Local{} : out_.Keep(result_);
  ok_ = values_.Push(result) && ok_;
  EndCall({}, false);
  if (!result_.is_top()) out_.Load(result);
  out_.Return(result_);
  values_.Truncate(value_count);
  out_.ReleaseFrom(kept);
}

void ProbeCode::ExitByThrow(bool this_is_uninitialized) {
  Follow(this_is_uninitialized);
  const size_t kept = out_.kept();
  const std::array stack = {Type::Object(kThrowableName)};
  out_.Frame({}, stack);
  const Local thrown = out_.Keep(stack[0]);
  EndCall(thrown, true);
  out_.Load(thrown);
  out_.Op(kAthrow);
  out_.ReleaseFrom(kept);
}

void ProbeCode::EndCall(const Local& thrown, bool failed) {
  if (probes_.calls == Calls::kStep) return ReportCall(Native::kEndStep, start_, thrown);
  const bool records = probes_.calls == Calls::kRecord;
  Local ticket;
  if (records) {
    out_.Op(kLconst0);
    ticket = out_.Keep({Kind::kLong});
  }
  out_.BeginGuard(Catches::kOurErrors);
  if (!records && !failed) {
    out_.Load(start_);
    out_.Op(kLconst0);
    out_.Op(kLcmp);
    out_.LeaveGuardIf(kIflt);
  }
  out_.Push(probes_.site);
  out_.Load(start_);
  out_.Push(failed ? 1 : 0);
  out_.Call(Native::kFinish);
  if (records) {
    out_.Store(ticket);
  } else {
    out_.Op(kPop2);
  }
  out_.EndCountingGuard({});
  if (records) ReportCall(Native::kCalled, ticket, thrown);
}

void ProbeCode::ReportCall(Native native, const Local& ticket, const Local& thrown) {
  out_.BeginGuard(Catches::kOurErrors);
  out_.Load(ticket);
  if (ticket.type.kind == Kind::kLong) {
    out_.Op(kLconst0);
    out_.Op(kLcmp);
  }
  out_.LeaveGuardIf(kIfeq);
  out_.Push(probes_.site);
  out_.Load(ticket);
  PushValues(values_.view());
  PushObject(thrown);
  out_.Call(native);
  out_.EndGuard({});
}

void ProbeCode::Inject(Types locals) {
  const size_t kept = out_.kept();
  // A result's cast may fail too.
  out_.BeginGuard(probes_.calls == Calls::kInjectReturn ? Catches::kAnything : Catches::kOurErrors);
  LeaveUnlessWanted(probes_.site);
  out_.Push(probes_.site);
  PushValues(values_.view());
  out_.Call(Native::kInject);
  if (probes_.calls == Calls::kInjectDelay) {
    out_.Op(kPop);
    return out_.EndGuard(locals);
  }
  out_.LeaveGuardIf(kIfeq);
  if (probes_.calls == Calls::kInjectReturn) return ReturnInjected(locals);
  out_.Push(probes_.site);
  out_.Call(Native::kInjectedThrowable);
  const Local thrown = out_.Keep(Type::Object(kThrowableName));
  out_.Load(thrown);
  out_.LeaveGuardIf(kIfnull);
  out_.Load(thrown);
  out_.ReleaseFrom(kept);
  out_.EndGuard(locals, kAthrow);
}

void ProbeCode::ReturnInjected(Types locals) {
  if (result_.is_top()) return out_.EndGuard(locals, kReturn);
  const Sort sort = result_.sort();
  out_.Push(probes_.site);
  if (sort == Sort::kReference) {
    out_.Call(Native::kInjectedObject);
    if (result_.name != kObjectName) out_.OpOnClass(kCheckcast, result_.name);
  } else {
    out_.Call(sort <= Sort::kLong ? Native::kInjectedLong : Native::kInjectedDouble);
    if (sort == Sort::kInt) out_.Op(kL2i);
    if (sort == Sort::kFloat) out_.Op(kD2f);
  }
  out_.EndGuard(locals, static_cast<Opcode>(kIreturn + static_cast<int>(sort)));
}

}  // namespace hotwick::bytecode
