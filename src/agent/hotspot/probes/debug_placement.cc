#include "agent/hotspot/probes/debug_placement.h"

#include <array>

#include "agent/hotspot/probes/debug_code.h"
#include "agent/hotspot/probes/debug_obstacles.h"
#include "agent/hotspot/probes/known_variables.h"
#include "agent/hotspot/probes/member_names.h"
#include "rewrite/bytecode/descriptor.h"

namespace hotwick::hotspot {
namespace {

namespace probes = agent::probes;
using bytecode::Member;
using probes::SiteId;
using wire::ProbeKind;

constexpr uint16_t kAccPublic = 1;
constexpr std::array<jlocation, 1> kAtStart = {0};

class Placement {
 public:
  Placement(DebugState& state, const LoadedClass& loaded) : state_(state), loaded_(loaded) {}

  void AtCalls() {
    loaded_.ForEachMethod([&](jmethodID id, const Member& member) {
      if (IsNameable(member) && probes::Matches(NameOf(member.name).view())) AtCallsOf(id, member);
    });
  }

  // A bridge has the line on which its class begins.
  void AtLine() {
    LoadedPool pool;
    if (!probes::MatchesFile(loaded_.Source().view()) || !pool.Read(loaded_)) return;
    state_.lines.AddClass();
    loaded_.ForEachMethod([&](jmethodID id, const Member& member) {
      if ((member.access & bytecode::kAccBridge) == 0 && HasLine(id)) {
        AtLineOf(id, member, pool.file());
      }
    });
  }

  void AtFields() {
    bool matches = false;
    loaded_.ForEachField([&](std::string_view field) {
      matches |= MayMatchMember(field) && probes::Matches(NameOf(field).view());
    });
    if (!matches) return;
    const ClassShape* holder = Shape();
    if (holder == nullptr) {
      return Check(DottedName(loaded_.name()).view(), JVMTI_ERROR_OUT_OF_MEMORY);
    }
    for (const FieldShape& field : holder->fields) Watch({holder, &field, false});
    for (const FieldShape& field : holder->statics) Watch({holder, &field, true});
  }

  // Reflection goes through Unsafe, of which JVMTI tells nothing.
  void AtReflection() {
    loaded_.ForEachMethod([&](jmethodID id, const Member& member) {
      const bool wanted =
          member.name.starts_with("set") || (member.name.starts_with("get") && plan_.reads != 0);
      if (!wanted || (member.access & kAccPublic) == 0 ||
          !member.descriptor.starts_with("(Ljava/lang/Object;"))
        return;
      DebugMethod method = DebugCode(state_.jvmti, state_.arena, id, member).method();
      method.breakpoints = kAtStart;
      if (state_.Add(method) != JVMTI_ERROR_NONE) {
        probes::Note("Some accesses by reflection are not seen: the JVM refused a breakpoint.");
      }
    });
  }

 private:
  Name NameOf(std::string_view member) const { return FrameName(loaded_.name(), member); }
  const ClassShape* Shape() const { return state_.shapes.Of(loaded_.java().jni, loaded_.get()); }

  void AtCallsOf(jmethodID id, const Member& member) {
    const DebugCode code(state_.jvmti, state_.arena, id, member);
    DebugMethod method = code.method();
    if (Refuses(member, DebugObstacle(loaded_, member, code)) ||
        Refuses(member, UnknownVariable(member, method, 0).view())) {
      return;
    }
    if (ReturnsEarly()) {
      const std::string_view result = bytecode::ResultType(member.descriptor);
      const std::optional<uint8_t> number = InjectedValues::Choose(result);
      if (!number) return (void)Refuses(member, InjectedValues::ExplainMisfit(result).view());
      method.injected = *number;
    }
    if (method.is_native || IsIntrinsic(state_.jvm, id)) {
      probes::Note(
          "The JVM interprets the whole program while a native method or an intrinsic is "
          "traced.");
    } else {
      method.breakpoints = ReturnsEarly() ? kAtStart : code.Bounds();
    }
    Add(member, method);
  }

  void AtLineOf(jmethodID id, const Member& member, const bytecode::ClassFile& pool) {
    const DebugCode code(state_.jvmti, state_.arena, id, member);
    if (Refuses(member, DebugObstacle(loaded_, member, code))) return;
    DebugMethod method = code.method();
    const std::span<jlocation> places = code.FindLine(pool, static_cast<jint>(plan_.line));
    size_t count = 0;
    for (const jlocation place : places) {
      if (!Refuses(member, UnknownVariable(member, method, place).view())) places[count++] = place;
    }
    method.breakpoints = places.first(count);
    // Only a variable's own row in the table can tell what such a slot holds.
    if (code.ReusesParameters()) method.parameters = {};
    if (count != 0) Add(member, method);
  }

  bool HasLine(jmethodID id) const {
    jint count = 0;
    JvmtiOwned<jvmtiLineNumberEntry> rows(state_.jvmti);
    if (state_.jvmti->GetLineNumberTable(id, &count, rows.out()) != JVMTI_ERROR_NONE) return false;
    bool found = false;
    for (const auto& row : std::span(rows.get(), count)) {
      found |= state_.lines.AddLine(row.line_number);
    }
    return found;
  }

  Name UnknownVariable(const Member& member, const DebugMethod& method, jlocation place) const {
    base::Array<PassedValue> known(size_t{1} << 16);
    for (const DebugVariable& local : method.locals) {
      if (local.Covers(place)) (void)known.Push({local.name, local.type, -1});
    }
    for (const DebugVariable& parameter : method.parameters) {
      if (parameter.name.empty()) (void)known.Push({{}, parameter.type, -1});
    }
    return ExplainUnknownVariable(
        {}, Shape(), member, {.values = known.view(), .parameter_count = method.parameters.size()});
  }

  void Add(const Member& member, DebugMethod& method) const {
    const Name name = NameOf(member.name);
    const Name path = loaded_.Source();
    method.site = probes::AddSite(name.view(), base::Tail(path.view(), path.view().rfind('/') + 1));
    if (method.site != SiteId::kNone) Check(name.view(), state_.Add(method));
  }

  void Watch(DebugField field) const {
    Name name = DottedName(loaded_.name());
    if (!probes::Matches(name.Append('.').Append(field.shape->name).view())) return;
    field.site = probes::AddSite(name.view());
    if (field.site != SiteId::kNone) Check(name.view(), state_.Add(loaded_.get(), field));
  }

  bool Refuses(const Member& member, std::string_view why) const {
    if (!why.empty()) probes::Refuse(NameOf(member.name).view(), why);
    return !why.empty();
  }

  void Check(std::string_view name, jvmtiError error) const {
    if (error == JVMTI_ERROR_NONE) return;
    JvmtiOwned<char> code(state_.jvmti);
    state_.jvmti->GetErrorName(error, code.out());
    Name why;
    probes::Refuse(name, why.Append("the probe could not be set: ").Append(View(code)).view());
  }

  DebugState& state_;
  const LoadedClass& loaded_;
  const wire::ProbePlan& plan_ = probes::Plan();
};

}  // namespace

void PlaceDebugProbes(DebugState& state, const LoadedClass& loaded) {
  if (loaded.name().empty() || !MayConcern(loaded.name()) || !loaded.IsLinked()) return;
  Placement placement(state, loaded);
  if (NamesMethods()) return placement.AtCalls();
  if (probes::Plan().kind == ProbeKind::kLog) return placement.AtLine();
  if (loaded.name() == "java/lang/reflect/Field") placement.AtReflection();
  placement.AtFields();
}

}  // namespace hotwick::hotspot
