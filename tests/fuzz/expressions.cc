// The probes' expressions: their compiler, the agent's evaluator, and the decoder of values.

#include <memory>

#include "agent/probe/evaluator.h"
#include "agent/probe/value_writer.h"
#include "host/probe/arguments.h"
#include "host/probe/expression.h"
#include "host/probe/value.h"
#include "targets.h"
#include "test_frame.h"

namespace hotwick::fuzz {
namespace {

std::string_view TextOf(Bytes input) {
  return {reinterpret_cast<const char*>(input.data()), input.size()};
}

void CheckJson(const probe::Value& value) {
  std::string json;
  AppendJson(value, json);
  Check(nlohmann::json::accept(json));
  Spell(value);
}

probe::Value Evaluate(const wire::ProbePlan& plan, wire::Program program) {
  static probe::TestFrame frame(probe::kShopFrame);
  agent::Members members(frame.inspector());
  agent::Evaluator evaluator(plan, frame, members, 1);
  agent::ValueWriter writer(members);
  writer.Write(evaluator.Run(program));
  const auto values = probe::DecodeValues(writer.bytes());
  Check(values && values->size() == 1);
  CheckJson(values->front());
  return values->front();
}

// What compiles is well formed, whatever its value.
void RunExpression(Bytes input) {
  const auto plan = std::make_unique<wire::ProbePlan>();
  std::vector<wire::Program> programs;
  if (const auto text = probe::CompileTemplate(TextOf(input), plan->programs))
    programs = text->outputs;
  if (const auto whole = probe::CompileExpression(TextOf(input), plan->programs)) {
    programs.push_back(*whole);
  }
  for (const wire::Program program : programs) {
    const probe::Value value = Evaluate(*plan, program);
    Check(value.tag != wire::ValueTag::kUnreadable || value.text != "the expression is malformed");
  }
  (void)probe::ParseLiteral(TextOf(input));
  probe::ToPattern(TextOf(input));
}

std::string SeedExpression() {
  return "{arg0.items.size > 1e2 && !(result == null) || stock[2].startsWith('\\u0074w')} "
         "{prices is Dictionary<string, *>} {-this.total % 0x7 * 2.5f / 10ms} {arg0.id matches "
         "'o*'}";
}

// Neither side trusts the other's bytes.
void RunProbeWire(Bytes input) {
  for (const auto& value :
       probe::DecodeValues(TextOf(input)).value_or(std::vector<probe::Value>())) {
    CheckJson(value);
  }
  const auto plan = std::make_unique<wire::ProbePlan>();
  std::ranges::copy(std::string_view("arg0itemsstock"), plan->programs.texts.begin());
  uint16_t count = 0;
  for (; !input.empty() && count < wire::kMaxProgramSteps; ++count) {
    plan->programs.steps[count] = Take<wire::Instruction>(input);
  }
  Evaluate(*plan, {0, count});
}

std::string SeedProbeWire() {
  return std::string(wire::BytesOf(
      std::to_array<wire::Instruction>({{.op = wire::Op::kVariable, .text_size = 4},
                                        {.op = wire::Op::kField, .text_start = 4, .text_size = 5},
                                        {.op = wire::Op::kInteger, .number = 1},
                                        {.op = wire::Op::kIndex}})));
}

}  // namespace

const Target kExpression{"expression", RunExpression, SeedExpression};
const Target kProbeWire{"probe_wire", RunProbeWire, SeedProbeWire};

}  // namespace hotwick::fuzz
