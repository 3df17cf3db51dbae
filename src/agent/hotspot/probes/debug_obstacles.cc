#include "agent/hotspot/probes/debug_obstacles.h"

#include <algorithm>
#include <array>

#include "agent/hotspot/probes/debug_state.h"
#include "agent/hotspot/probes/obstacles.h"
#include "agent/probe/glob.h"

namespace hotwick::hotspot {
namespace {

using wire::ProbeKind;

// The intrinsics that the interpreter has too. It runs them without a frame.
constexpr std::array<std::string_view, 14> kFrameless = {
    "java.lang.Math.abs(D*",    "java.lang.Math.sin*",
    "java.lang.Math.cos*",      "java.lang.Math.tan*",
    "java.lang.*Math.sqrt*",    "java.lang.Math.cbrt*",
    "java.lang.Math.log*",      "java.lang.Math.pow*",
    "java.lang.Math.exp*",      "java.lang.Math.fma*",
    "java.lang.Float.*loat16*", "java.lang.ref.Reference.get*",
    "java.util.zip.CRC32*",     "java.lang.Thread.currentThread*"};

bool IsFrameless(const LoadedClass& loaded, const bytecode::Member& member) {
  Name name = FrameName(loaded.name(), member.name);
  name.Append(member.descriptor);
  return std::ranges::any_of(
      kFrameless, [&](std::string_view glob) { return agent::GlobMatches(glob, name.view()); });
}

std::string_view FaultObstacle(const bytecode::Member& member, const DebugCode& code) {
  if (member.is_constructor()) {
    return Retries() ? "a constructor cannot make its object twice"
                     : "a constructor cannot return before it has made its object";
  }
  if (Retries() && member.name == "<clinit>") return "a class is initialised only once";
  if (Retries() && code.ReusesParameters()) {
    return "its code reuses the places of its arguments, so they cannot be put back";
  }
  if (ReturnsEarly() && code.method().jumps_to_start) {
    return "it begins with a loop, where a breakpoint cannot tell a call from a round; leave out "
           "--debug";
  }
  return {};
}

}  // namespace

// A jmethodID points to its Method.
bool IsIntrinsic(const Jvm& jvm, jmethodID method) {
  const auto offset = jvm.tables.Offset("Method", "_intrinsic_id");
  if (!jvm.layout || !offset) return false;
  const uintptr_t address = *reinterpret_cast<const uintptr_t*>(method) + *offset;
  return jvm.java_version == 8 ? *reinterpret_cast<const uint8_t*>(address) != 0
                               : *reinterpret_cast<const uint16_t*>(address) != 0;
}

std::string_view DebugObstacle(const LoadedClass& loaded, const bytecode::Member& member,
                               const DebugCode& code) {
  const ProbeKind kind = agent::probes::Plan().kind;
  const bool traces = kind == ProbeKind::kTrace;
  const std::string_view of_class = ClassObstacle(loaded.name());
  if (!of_class.empty() && !(traces && loaded.name() == "java/lang/Object")) return of_class;
  if ((member.access & bytecode::kAccAbstract) != 0) {
    return "it is abstract, so it has no code; name the classes that implement it";
  }
  if (code.method().is_native && !traces) return "it is native, so it can only be traced";
  if (IsIntrinsic(loaded.java().jvm, code.method().id)) {
    if (IsFrameless(loaded, member)) {
      return "it is an intrinsic that even the interpreter runs without a call";
    }
    if (!traces) return "it is an intrinsic, so it can only be traced";
  }
  if (kind == ProbeKind::kStep && code.method().lines.empty()) {
    return "it was compiled without line numbers";
  }
  return kind == ProbeKind::kInject ? FaultObstacle(member, code) : std::string_view();
}

}  // namespace hotwick::hotspot
