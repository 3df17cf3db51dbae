#include "agent/coreclr/probes/weave_method.h"

#include <array>

#include "agent/coreclr/probes/weave_fault.h"
#include "agent/coreclr/probes/weave_metadata.h"
#include "agent/coreclr/probes/weave_suspended.h"
#include "agent/probe/calls.h"
#include "agent/probe/probes.h"
#include "rewrite/il/method_body.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;

static_assert(il::Natives::kEndOfCall == probes::kEndOfCall);

// ICorProfilerFunctionControl.
constexpr ComMethod<4, uint32_t, const uint8_t*> kSetIlFunctionBody;
constexpr ComMethod<5, uint32_t, const il::MapEntry*> kSetIlInstrumentedCodeMap;

// What a compiler calls the fields of an async method's state machine.
struct Spelling {
  std::string_view builder, state, self, before_parameter;
};
constexpr std::array<Spelling, 2> kSpellings = {{{"<>t__builder", "<>1__state", "<>4__this", ""},
                                                 {"$Builder", "$State", "$VB$Me", "$VB$Local_"}}};

class CallWeaving {
 public:
  CallWeaving(const WeaveRequest& request, ModuleImage& image, WovenMetadata& metadata)
      : request_(request), image_(image), metadata_(metadata) {}

  std::string_view Weave(bool is_async, WovenMethod& out) {
    if (is_async && !FindStateMachine(out.method)) return "its state machine has an unknown shape";
    const wire::ProbePlan& plan = probes::Plan();
    if (plan.kind == wire::ProbeKind::kStep) {
      if (const auto why = FindLines(out.method, out.source_file); !why.empty()) return why;
    }
    il::Natives natives = *request_.natives;
    natives.suspend_call = SuspendCall;
    natives.find_call = FindCall;
    const il::Method method = metadata_.MethodOf(out.method, natives);
    const il::CallProbe probe{request_.point, plan.with_hits != 0, lines_.view()};
    return is_async ? il::WeaveAsyncCalls(method, machine_, probe, out.body)
                    : il::WeaveCalls(method, probe, out.body);
  }

 private:
  // The method itself only fills in the machine's fields, and starts it.
  bool FindStateMachine(Token& move_next) {
    il::MethodBody body;
    if (!body.Read(image_.BodyOf(request_.method))) return false;
    for (const il::Instruction& instruction : body.instructions()) {
      if (instruction.op != il::Op::kStfld) continue;
      for (const Spelling& spelling : kSpellings) {
        if (image_.NameOf(instruction.operand) != spelling.builder) continue;
        return ReadStateMachine(image_.TypeOf(instruction.operand), spelling, move_next);
      }
    }
    return false;
  }

  bool ReadStateMachine(Token type, const Spelling& spelling, Token& move_next) {
    if (!IsTypeDefinition(type)) return false;
    const Definitions definitions = image_.definitions();
    const size_t count = std::min(definitions.CountParameters(request_.method), arguments_.size());
    for (size_t index = 0; index < count; ++index) {
      Name name;
      definitions.AppendParameterName(request_.method, index,
                                      name.Append(spelling.before_parameter));
      arguments_[index] = image_.FieldOf(type, name.view());
    }
    machine_ = {.state = image_.FieldOf(type, spelling.state),
                .builder = image_.FieldOf(type, spelling.builder),
                .self = image_.FieldOf(type, spelling.self),
                .arguments = {arguments_.data(), count},
                .outer = image_.DeclaringTypeOf(request_.method)};
    for (const Token method : definitions.MethodsOf(type)) {
      if (image_.NameOf(method) == "MoveNext") move_next = method;
    }
    return machine_.state != 0 && move_next != request_.method;
  }

  std::string_view FindLines(Token method, Name& source_file) {
    using Kind = wire::PdbFact::Kind;
    wire::PdbFacts facts = image_.AskPdb(wire::PdbTopic::kStatements, method);
    if (facts.Has(Kind::kNoPdb)) return "its assembly has no portable PDB, in it or beside it";
    if (!facts.Has(Kind::kPdb)) return "its PDB was not read in time";
    while (const auto fact = facts.Next()) {
      if (fact->kind == Kind::kDocument) source_file.Append(fact->text);
      if (fact->kind == Kind::kCut ||
          (fact->kind == Kind::kStatement && !lines_.Push({fact->first, fact->second}))) {
        return "it has too many lines";
      }
    }
    return lines_.empty() ? "its PDB gives it no lines, as the compiler wrote it" : "";
  }

  const WeaveRequest& request_;
  ModuleImage& image_;
  WovenMetadata& metadata_;
  il::StateMachine machine_;
  std::array<Token, il::kMaxValues> arguments_{};
  base::Array<il::LineStart> lines_{wire::kMaxAnswerBytes};
};

}  // namespace

std::string_view WeaveMethod(const WeaveRequest& request, WovenMethod& out) {
  const auto image = ModuleImage::Open(*request.catalog, request.module);
  if (!image) return "its metadata cannot be read";
  const auto has = [&](std::string_view attribute) {
    Name name;
    name.Append("System.Runtime.CompilerServices.").Append(attribute);
    return image->definitions().HasAttribute(request.method, name.view());
  };
  const bool is_async = has("AsyncStateMachineAttribute");
  WovenMetadata metadata(*request.catalog, *image);
  out.method = request.method;
  if (probes::Plan().kind == wire::ProbeKind::kInject) {
    return metadata.Apply(WeavePlannedFault(request, *image, metadata, is_async, out.body));
  }
  if (has("IteratorStateMachineAttribute") || has("AsyncIteratorStateMachineAttribute")) {
    if (probes::Plan().kind == wire::ProbeKind::kStep) {
      return "it is an iterator, whose lines run in its MoveNext; add .MoveNext to the name";
    }
    probes::Note(
        "A call of an iterator only makes its enumerator. Add .MoveNext to its name to see the "
        "work.");
  }
  return metadata.Apply(CallWeaving(request, *image, metadata).Weave(is_async, out));
}

// The runtime copies both.
bool HandOver(const il::WovenBody& body, ComObject* function_control) {
  return kSetIlFunctionBody(function_control, static_cast<uint32_t>(body.bytes.size()),
                            body.bytes.data()) &&
         kSetIlInstrumentedCodeMap(function_control, static_cast<uint32_t>(body.map.size()),
                                   body.map.data());
}

}  // namespace hotwick::agent::coreclr
