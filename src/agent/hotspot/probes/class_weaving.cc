#include "agent/hotspot/probes/class_weaving.h"

#include <algorithm>

#include "agent/hotspot/probes/code_prints.h"
#include "agent/hotspot/probes/known_variables.h"
#include "agent/hotspot/probes/member_names.h"
#include "agent/hotspot/probes/obstacles.h"
#include "base/array.h"
#include "rewrite/bytecode/descriptor.h"
#include "rewrite/bytecode/weaver.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using bytecode::Calls;
using bytecode::Member;
using probes::SiteId;
using wire::ProbeKind;

constexpr std::string_view kNoRoom = "there are too many probes already";

Calls CallsOf(const wire::ProbePlan& plan) {
  if (plan.kind == ProbeKind::kTrace) return plan.with_hits != 0 ? Calls::kRecord : Calls::kCount;
  if (plan.kind == ProbeKind::kStep) return Calls::kStep;
  if (plan.fault.kind == wire::FaultKind::kReturn) return Calls::kInjectReturn;
  return plan.fault.kind == wire::FaultKind::kThrow ? Calls::kInjectThrow : Calls::kInjectDelay;
}

class PlanChooser final : public bytecode::Chooser {
 public:
  PlanChooser(ProbeState& state, JNIEnv* jni, const WeaveRequest& request)
      : state_(state),
        java_(state.On(jni)),
        request_(request),
        file_(request.file),
        key_(ClassKey(state.jvmti, file_.name(), request.loader)) {}

  uint64_t key() const { return key_; }

  bytecode::MethodProbes ForMethod(const Member& method) override {
    unsettled_.Clear();
    if (plan_.kind == ProbeKind::kLog) return {.lines = HasLine(method) && Admit(method)};
    if (plan_.kind == ProbeKind::kWatch) return {.fields = HasAccess(method) && Admit(method)};
    if (!IsNameable(method) || !probes::Matches(NameOf(method).view()) || !Admit(method)) return {};
    const PlaceId id = AddCallPlace(method);
    return id == 0 ? bytecode::MethodProbes() : bytecode::MethodProbes{CallsOf(plan_), id};
  }

  bool WantsLine(const Member& /*method*/, uint16_t line) override { return line == plan_.line; }

  std::optional<bytecode::Place> AtLine(const Member& method, uint16_t /*line*/,
                                        std::span<bytecode::Variable> variables) override {
    values_.Clear();
    for (bytecode::Variable& variable : variables) {
      Name name;
      AppendUtf8(name, variable.name);
      variable.passed =
          variable.parameter >= 0 || variable.name == "this" || probes::UsesVariable(name.view());
      const char type = variable.passed ? variable.descriptor.front() : 'V';
      if (!values_.Push({variable.name, type, variable.parameter})) return {};
    }
    const PlaceId id = AddWithValues(method, {.parameter_count = CountParameters(method)});
    return id == 0 ? std::nullopt : std::optional(bytecode::Place{id});
  }

  std::optional<bytecode::Place> AtField(const Member& method,
                                         const bytecode::FieldAccess& access) override {
    if (!access.is_write && plan_.reads == 0) return {};
    const auto site = state_.fields.Find(access.field.owner, access.field.name);
    if (site == SiteId::kNone || access.field.descriptor.empty()) return {};
    const PlaceId id = Add(method, {.type = access.field.descriptor.front(),
                                    .is_write = access.is_write,
                                    .is_static = access.is_static,
                                    .owner = access.field.owner,
                                    .field = access.field.name});
    if (id != 0 && site) Places::Settle(id, *site);
    return id == 0 ? std::nullopt : std::optional(bytecode::Place{id});
  }

  void Woven(const Member& method, bool outgrew_jit) override {
    for (const PlaceId id : unsettled_) Places::Settle(id, AddSite(method));
    // The verifier lets no handler cover that call.
    if (plan_.kind == ProbeKind::kTrace && method.is_constructor() &&
        file_.super_name() != "java/lang/Object") {
      probes::Note("A constructor's call is not counted if super(...) or this(...) throws.");
    }
    if (!outgrew_jit || !java_.jvm.IsOn("DontCompileHugeMethods", true)) return;
    probes::Note(NameOf(method)
                     .Append(" has over 8,000 bytes of code with the probe, so the JVM interprets "
                             "it until the probe ends.")
                     .view());
  }

  void Refused(const Member& method, bytecode::Refusal refusal) override {
    Refuse(method, bytecode::Explain(refusal));
  }

 private:
  Name NameOf(const Member& method) const { return FrameName(file_.name(), method.name); }

  void Refuse(const Member& method, std::string_view why) const {
    if (plan_.kind != ProbeKind::kWatch) return probes::Refuse(NameOf(method).view(), why);
    state_.fields.NoteUnseen(NameOf(method).view(), why);
  }

  bool Admit(const Member& method) const {
    std::string_view why = ClassObstacle(file_.name());
    if (why.empty()) why = MissingCodeObstacle(method);
    if (why.empty()) why = SpecialMethodObstacle(file_, method, java_.jvm.java_version);
    if (why.empty()) why = request_.obstacle;
    if (!why.empty()) Refuse(method, why);
    return why.empty();
  }

  // A bridge has the line on which its class begins.
  bool HasLine(const Member& method) const {
    if ((method.access & bytecode::kAccBridge) != 0) return false;
    bool found = false;
    file_.ForEachLine(method,
                      [&](uint16_t, uint16_t line) { found |= state_.lines.AddLine(line); });
    return found;
  }

  bool HasAccess(const Member& method) const {
    const bytecode::Bytes code = bytecode::ReadCode(method).value_or(bytecode::Code()).instructions;
    for (auto next = bytecode::Decode(code, 0); next; next = bytecode::Decode(code, next->end())) {
      if (state_.fields.MayBeAccessedBy(file_, *next)) return true;
    }
    return false;
  }

  static size_t CountParameters(const Member& method) {
    size_t count = 0;
    std::string_view types = bytecode::ParameterTypes(method.descriptor);
    while (!bytecode::TakeType(types).empty()) ++count;
    return count;
  }

  PlaceId AddCallPlace(const Member& method) {
    const std::string_view result = bytecode::ResultType(method.descriptor);
    ProbePlace place{.type = result.empty() ? 'V' : result.front()};
    if (const Name why = FaultObstacle(result, place); !why.empty()) {
      Refuse(method, why.view());
      return 0;
    }
    values_.Clear();
    bool whole =
        values_.Push(method.is_static() ? PassedValue{{}, 'V', -1} : PassedValue{"this", 'L', -1});
    std::string_view types = bytecode::ParameterTypes(method.descriptor);
    for (std::string_view type; whole && !(type = bytecode::TakeType(types)).empty();) {
      const size_t index = place.parameter_count++;
      whole =
          values_.Push({file_.ParameterName(method, index), type.front(), static_cast<int>(index)});
    }
    if (whole) return AddWithValues(method, place);
    Refused(method, bytecode::Refusal::kNoMemory);
    return 0;
  }

  Name FaultObstacle(std::string_view result, ProbePlace& place) const {
    const Calls calls = CallsOf(plan_);
    if (calls == Calls::kInjectThrow) {
      return state_.exceptions.Obstacle(java_, request_.loader, false);
    }
    if (calls != Calls::kInjectReturn) return {};
    const std::optional<uint8_t> number = InjectedValues::Choose(result);
    if (!number) return InjectedValues::ExplainMisfit(result);
    place.injected = *number;
    return {};
  }

  PlaceId AddWithValues(const Member& method, ProbePlace place) {
    place.values = values_.view();
    const ClassShape* shape =
        request_.running == nullptr ? nullptr : state_.shapes.Of(java_.jni, request_.running);
    if (const Name why = ExplainUnknownVariable(file_, shape, method, place); !why.empty()) {
      Refuse(method, why.view());
      return 0;
    }
    if (state_.out_of_sites.load() && AddSite(method) == SiteId::kNone) return 0;
    const PlaceId id = Add(method, place);
    return id != 0 && unsettled_.Push(id) ? id : 0;
  }

  SiteId AddSite(const Member& method) {
    Name source;
    AppendUtf8(source, file_.source_file());
    const SiteId site = probes::AddSite(NameOf(method).view(), source.view());
    if (site == SiteId::kNone) state_.out_of_sites.store(true);
    return site;
  }

  PlaceId Add(const Member& method, const ProbePlace& place) {
    const PlaceId id = state_.places.Add(place, NameOf(method).view(), key_);
    if (id == 0) Refuse(method, kNoRoom);
    return id;
  }

  ProbeState& state_;
  const Java java_;
  const WeaveRequest& request_;
  const bytecode::ClassFile& file_;
  const wire::ProbePlan& plan_ = probes::Plan();
  const uint64_t key_;
  base::Array<PassedValue> values_{size_t{1} << 16};
  // Of the method at hand. It gets a site, and so a summary, only if it is not refused.
  base::Array<PlaceId> unsettled_{kMaxPlaces};
};

}  // namespace

bool WeaveClass(ProbeState& state, JNIEnv* jni, const WeaveRequest& request,
                bytecode::Writer& out) {
  PlanChooser chooser(state, jni, request);
  const bytecode::Outcome outcome = bytecode::Weave(request.file, chooser, out);
  if (outcome == bytecode::Outcome::kUnchanged) return false;
  bytecode::ClassFile woven;
  if (outcome == bytecode::Outcome::kWoven && woven.Parse(out.view()) &&
      state.ledger.AddEdit(chooser.key(),
                           {request.file.bytes(), CodePrint(request.file), CodePrint(woven)})) {
    return true;
  }
  if (probes::Live()) {
    probes::Refuse(DottedName(request.file.name()).view(),
                   bytecode::Explain(bytecode::Refusal::kNoMemory));
  }
  return false;
}

}  // namespace hotwick::hotspot
