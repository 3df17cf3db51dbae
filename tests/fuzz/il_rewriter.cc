// .NET's rewriter: whatever a method and its module are, it is refused or woven soundly.

#include "rewrite/il/test_module.h"
#include "targets.h"

namespace hotwick::fuzz {
namespace {

namespace il = rewrite::il;
using il::Table;
using il::test::Blob;
using il::test::Join;
using il::test::With;

constexpr il::Token kType = 0x0200'0001;
constexpr il::Token kField = 0x0400'0001;
constexpr il::Token kBuilderField = 0x0400'0002;
constexpr il::Token kTypeSpec = 0x1b00'0001;
constexpr il::Token kBuilder = 0x0100'0001;

struct Choices {
  uint8_t flags;
  uint8_t type_parameters;
  uint8_t constant_kind;
  int8_t constant;
  std::array<uint8_t, 2> offsets;
};

// Its size comes first.
Blob TakeBlob(Bytes& input) {
  Blob blob(Take<uint8_t>(input));
  for (uint8_t& byte : blob) byte = Take<uint8_t>(input);
  return blob;
}

void FillModule(Bytes& input, il::test::Module& module) {
  for (const char* name : {"System.Runtime.CompilerServices.AsyncValueTaskMethodBuilder",
                           "System.Runtime.CompilerServices.AsyncTaskMethodBuilder`1",
                           "System.Threading.Tasks.ValueTask`1", "System.Threading.Tasks.Task",
                           "System.Nullable`1", "System.Decimal"}) {
    module.CoreType(name);
  }
  module.Add(Table::kStandAloneSig, {"", TakeBlob(input)});
  module.Add(Table::kTypeSpec, {"", TakeBlob(input)});
  module.Add(Table::kField, {"state", TakeBlob(input), kType});
  module.Add(Table::kField, {"builder", TakeBlob(input), kType});
  const Blob callee = TakeBlob(input);
  for (const il::Token parent : {kBuilder, kTypeSpec}) {
    for (const char* name : {"AwaitOnCompleted", "SetResult", "SetException"}) {
      module.Add(Table::kMemberRef, {name, callee, parent});
    }
  }
  module.Add(Table::kMethodSpec, {"", TakeBlob(input), 0x0a00'0004});
}

void RunIlRewriter(Bytes input) {
  const auto choices = Take<Choices>(input);
  const auto flag = [&](int bit) { return (choices.flags >> bit & 1) != 0; };
  il::test::Module module;
  module.Add(Table::kTypeDef, {.name = "Cart", .is_struct = flag(0)});
  FillModule(input, module);
  const Blob signature = TakeBlob(input);
  const il::Natives natives;
  const il::Method method{module,
                          natives,
                          {reinterpret_cast<const uint8_t*>(input.data()), input.size()},
                          signature,
                          {kType, choices.type_parameters}};
  il::WovenBody woven;
  const auto check = [&](std::string_view refusal) {
    Check(!refusal.empty() || il::test::KeepsTheOutline(method.body, woven));
  };

  const auto [first, second] = std::minmax(choices.offsets[0], choices.offsets[1]);
  const std::array<il::LineStart, 2> lines = {{{first, 1}, {second, 2}}};
  const il::CallProbe calls{1, flag(1), std::span(lines).first(flag(2) ? 2 : 0)};
  check(il::WeaveCalls(method, calls, woven));
  check(il::WeaveAsyncCalls(method, {kField, kBuilderField, kField, {&kField, 1}, {kType, 0}},
                            calls, woven));

  const il::Constant value{static_cast<il::Constant::Kind>(choices.constant_kind % 6),
                           choices.constant, 0.5, "é"};
  check(il::WeaveFault(method,
                       {1, static_cast<il::FaultProbe::Kind>(choices.constant_kind % 7 % 3), value,
                        choices.flags, flag(3), 0x0a00'0001, 1, 0, "message"},
                       woven));

  using Kind = il::Variable::Kind;
  const std::array<il::Variable, 3> variables = {
      {{Kind::kArgument, first}, {Kind::kLocal, second}, {Kind::kOwnField, kField}}};
  const il::LinePoint point{first, 1, {Kind::kThis}, variables};
  check(il::WeaveLines(method, {&point, 1}, woven));

  const auto owner = static_cast<il::WatchedField::Owner>(choices.flags % 3);
  const std::array<il::WatchedField, 2> fields = {{{kField, 1, owner}, {0x0a00'0004, 2, owner}}};
  const il::FieldProbe watch{fields, flag(4)};
  if (il::FindFieldUse(method.body, watch).accessed != nullptr) {
    check(il::WeaveFields(method, watch, woven));
  }
}

// A generic state machine with a switch, a try block and a tail call.
std::string SeedIlRewriter() {
  const auto sized = [](const Blob& blob) { return Join({il::test::Fixed(1, blob.size()), blob}); };
  const Blob code = Join({With(il::Op::kSwitch, 1),
                          {2, 0, 0, 0, 0x2b, 0},
                          With(il::Op::kStfld, kField),
                          With(il::Op::kCall, 0x0a00'0001),
                          With(il::Op::kCall, 0x0a00'0002),
                          With(il::Op::kCall, 0x0a00'0003),
                          {0xfe, 0x14},
                          With(il::Op::kCall, 0x2b00'0001),
                          {0x2a}});
  const Blob seed =
      Join({{0x06, 1, 3, 1, 0, 9},
            sized({0x07, 2, 0x08, 0x10, 0x0e}),
            sized({0x15, 0x11, 0x09, 1, 0x08}),
            sized({0x06, 0x13, 0}),
            sized({0x06, 0x11, 0x05}),
            sized({0x30, 1, 2, 0x01, 0x13, 0, 0x1e, 0}),
            sized({0x0a, 1, 0x1c}),
            sized({0x20, 1, 0x15, 0x11, 0x0d, 1, 0x15, 0x11, 0x15, 1, 0x08, 0x10, 0x08}),
            il::test::Fat(code, 0x1100'0001, {{il::ClauseKind::kFinally, 11, 16, 16, 21}})});
  return {seed.begin(), seed.end()};
}

}  // namespace

const Target kIlRewriter{"il_rewriter", RunIlRewriter, SeedIlRewriter};

}  // namespace hotwick::fuzz
