#include "rewrite/il/weave.h"

#include <gmock/gmock.h>

#include <random>
#include <regex>

#include "rewrite/il/test_machine.h"

namespace hotwick::rewrite::il::test {
namespace {

using testing::HasSubstr;

constexpr uint32_t kSite = 7;
constexpr uint8_t kLdarg0 = 0x02;
constexpr uint8_t kLdarg1 = 0x03;
constexpr uint8_t kLdc0 = 0x16;
constexpr uint8_t kPop = 0x26;
constexpr uint8_t kRet = 0x2a;
constexpr uint8_t kThrow = 0x7a;
constexpr uint8_t kInt = 0x08;

Blob Coded(Element element, Token type) { return Copy(Signature().Add(element, type).bytes()); }

class Weave : public testing::Test {
 protected:
  Weave() { machine_.answers = {{"begin", 100}, {"wanted", 1}}; }

  Method Of(Blob body) {
    body_ = std::move(body);
    return {module_, kNatives, body_, signature_, type_};
  }
  Token Callee(const std::string& name, const Blob& signature = {0, 1, kInt, kInt}) {
    return module_.Add(Table::kMethodDef, {name, signature, type_.token});
  }
  Token Field(const std::string& name, const Blob& type = {kInt}) {
    return module_.Add(Table::kField, {name, Join({{kFieldSignature}, type}), type_.token});
  }
  std::string Run(Machine::Words arguments) {
    EXPECT_TRUE(KeepsTheOutline(body_, woven_));
    return machine_.Run(woven_.bytes.view(), std::move(arguments));
  }
  Blob WovenLocals() {
    MethodBody body;
    EXPECT_TRUE(body.Read(woven_.bytes.view()));
    return module_[body.header().locals].signature;
  }
  std::string_view Trace(Blob body, bool with_values = false) {
    machine_.answers["finish"] = with_values ? 1 : 0;
    return WeaveCalls(Of(std::move(body)), {kSite, with_values}, woven_);
  }

  Module module_;
  Machine machine_{module_};
  DeclaringType type_{module_.Add(Table::kTypeDef, {"Shop.Cart"})};
  Blob signature_ = {kStaticCall, 1, kInt, kInt};
  Blob body_;
  WovenBody woven_;
};

TEST_F(Weave, CountsAReturnAndAThrow) {
  ASSERT_EQ(Trace(Tiny({kLdarg0, 0x2d, 2, kLdc0 + 5, kThrow, kLdarg0, kRet})), "");
  EXPECT_EQ(Run({3}), "begin(7) finish(7,100,0) return 3");
  EXPECT_EQ(Run({0}), "begin(7) finish(7,100,1) throw 5");
}

TEST_F(Weave, ReportsOnlyTheCallsThatAreWanted) {
  ASSERT_EQ(Trace(Tiny({kLdarg0, 0x2d, 2, kLdc0 + 5, kThrow, kLdc0 + 8, kRet}), true), "");
  EXPECT_EQ(Run({3}), "begin(7) finish(7,100,0) report(return - 8 - 3) return 8");
  EXPECT_EQ(Run({0}), "begin(7) finish(7,100,1) report(throw - 5 - 0) throw 5");
  machine_.answers["finish"] = 0;
  EXPECT_EQ(Run({3}), "begin(7) finish(7,100,0) return 8");
}

TEST_F(Weave, AReportIsTriedOnlySoOften) {
  ASSERT_EQ(Trace(Tiny({kLdarg0, kRet}), true), "");
  machine_.answers["report"] = 9;
  machine_.answers["errand"] = static_cast<int64_t>(Next::kReportAgain);
  std::string tries;
  for (uint32_t i = 0; i < kMaxTries; ++i) tries += "report(return - 3 - 3) errand(7,9) ";
  EXPECT_EQ(Run({3}), "begin(7) finish(7,100,0) " + tries + "return 3");
}

TEST_F(Weave, ShortBranchesReachAcrossWhatIsAdded) {
  // It counts its argument down in a local, with a line at each instruction.
  const Blob local = {0, 0};
  const Blob code = Join({{kLdarg0, 0xfe, 0x0e},
                          local,
                          {0xfe, 0x0c},
                          local,
                          {kLdc0 + 1, 0x59, 0x25, 0xfe, 0x0e},
                          local,
                          {0x2d, 0xf3, kLdc0, kRet}});
  const std::vector<LineStart> lines = {{0, 10},  {5, 11},  {9, 12}, {10, 13},
                                        {11, 14}, {12, 15}, {18, 16}};
  const Token locals = module_.StandAloneSig(Blob{kLocalsSignature, 1, kInt});
  ASSERT_EQ(WeaveCalls(Of(Fat(code, locals)), {.site = kSite, .lines = lines}, woven_), "");
  EXPECT_EQ(Run({2}), "line(0,0) begin_step(7) return 0");
  machine_.answers["begin_step"] = 4;
  const std::string round = "line(4,11) line(4,12) line(4,13) line(4,14) line(4,15) ";
  EXPECT_EQ(Run({2}), "line(0,0) begin_step(7) line(4,10) " + round + round +
                          "line(4,16) line(4,-1) report(return - 0 - 2) return 0");
}

TEST_F(Weave, ACallEndsBeforeItsTailCall) {
  const Token callee = Callee("Next", {kStaticCall, 2, kInt, kInt, kInt});
  ASSERT_EQ(Trace(Tiny(Join({{kLdarg0, kLdc0 + 2, 0xfe, 0x14}, With(Op::kCall, callee), {kRet}}))),
            "");
  EXPECT_EQ(Run({3}), "begin(7) finish(7,100,0) Next(3,2) return 5");
}

TEST_F(Weave, ATailCallsOperandsHaveTheirExactTypes) {
  const Token box =
      module_.TypeSpec(Join({{0x15}, Coded(Element::kValueType, type_.token), {1, 0x0a}}));
  const Token open = module_.MemberRef(box, "Next", Blob{0x30, 1, 2, kInt, 0x13, 0, 0x1e, 0});
  const Token callee = module_.MethodSpec(open, Blob{kInstantiationSignature, 1, 0x0d});
  ASSERT_EQ(Trace(Tiny(Join(
                {{kLdarg0, kLdc0 + 1, kLdc0 + 2, 0xfe, 0x14}, With(Op::kCall, callee), {kRet}}))),
            "");
  const Blob locals = WovenLocals();
  EXPECT_EQ(Copy(Bytes(locals).last(4)), (Blob{0x10, 0x05, 0x0a, 0x0d}));
  EXPECT_EQ(Run({3}), "begin(7) finish(7,100,0) Next(3,1,2) return 6");
}

TEST_F(Weave, ByRefsAndRefStructsAreNeverBoxed) {
  const Token span = module_.Add(Table::kTypeDef, {.name = "Span", .is_struct = true});
  signature_ = Join({{kInstanceCall, 2, 0x10, kInt, 0x10, 0x0e}, Coded(Element::kValueType, span)});
  ASSERT_EQ(Trace(Tiny({kLdarg1, kRet}), true), "");
  EXPECT_EQ(Run({1, 2, 3}), "begin(7) finish(7,100,0) report(return 1 &2 - &2 3:Span) return 2");
  EXPECT_THAT(WovenLocals(), testing::IsSupersetOf(Coded(Element::kValueType, span)));
}

TEST_F(Weave, AGenericMethodAsksForItsInstantiationsSite) {
  type_.type_parameters = 1;
  signature_ = {kGenericCall, 1, 1, kInt, kInt};
  ASSERT_EQ(Trace(Tiny({kLdarg0, kRet})), "");
  const Token own =
      module_.TypeSpec(Join({{0x15}, Coded(Element::kClass, type_.token), {1, 0x13, 0}}));
  const std::string asked =
      "(7,2," + std::to_string(own) + "," + std::to_string(module_.TypeSpec(Blob{0x1e, 0})) + ") ";
  machine_.answers["instantiation"] = 8;
  EXPECT_EQ(Run({3}), "instantiation" + asked + "begin(8) finish(8,100,0) return 3");
  machine_.answers["instantiation"] = static_cast<int32_t>(Natives::kUnknownInstantiation);
  machine_.answers["learn"] = 9;
  EXPECT_EQ(Run({3}),
            "instantiation" + asked + "learn" + asked + "begin(9) finish(9,100,0) return 3");
}

TEST_F(Weave, TheMapLeadsToEachInstructionsCopy) {
  const Blob code = Join({{kLdarg0}, With(Op::kCall, Callee("Next")), {kPop, kLdc0, kThrow}});
  ASSERT_EQ(Trace(Tiny(code)), "");
  ASSERT_TRUE(KeepsTheOutline(body_, woven_));
  EXPECT_EQ(woven_.map[0].new_offset, 0U);
  for (const MapEntry& entry : woven_.map.view().subspan(1)) {
    EXPECT_EQ(CodeOf(woven_.bytes.view())[entry.new_offset], code[entry.old_offset]);
  }
}

TEST_F(Weave, RefusesWithAReason) {
  EXPECT_EQ(Trace(Tiny({0x24})), "its IL cannot be read");
  EXPECT_EQ(Trace(Fat({kLdarg0, kRet}, 0x1100'0099)), "its locals cannot be read");
  const Blob most =
      Join({Copy(Signature().Byte(kLocalsSignature).Number(0xfffe).bytes()), Blob(0xfffe, kInt)});
  EXPECT_EQ(Trace(Fat({kLdarg0, kRet}, module_.StandAloneSig(most))), "it would grow too large");
  module_.Fill();
  EXPECT_THAT(Trace(Tiny({kLdarg0, kRet})), HasSubstr("would not add"));
  signature_[0] = 0x05;
  EXPECT_THAT(Trace(Tiny({kLdarg0, kRet})), HasSubstr("variable number of arguments"));
}

TEST_F(Weave, LogsAmidAnExpression) {
  signature_ = {kInstanceCall, 1, kInt, kInt};
  const Token field = Field("count");
  machine_.fields[field] = 6;
  const std::vector<Variable> variables = {{Variable::Kind::kArgument, 0},
                                           {Variable::Kind::kLocal, 5},
                                           {Variable::Kind::kOwnField, field}};
  LinePoint point{2, kSite, {Variable::Kind::kThis}, variables};
  const Method method = Of(Tiny({kLdarg1, kLdc0 + 1, 0x59, kRet}));
  ASSERT_EQ(WeaveLines(method, {&point, 1}, woven_), "");
  EXPECT_EQ(Run({9, 3}), "wanted(7) report(line 9 - - 3 - 6) return 2");
  point.offset = 4;
  EXPECT_EQ(WeaveLines(method, {&point, 1}, woven_), "its PDB does not fit its code");
}

TEST_F(Weave, WatchesWritesAndReads) {
  signature_ = {kInstanceCall, 1, kInt, kInt};
  const WatchedField field{Field("count"), kSite, WatchedField::Owner::kObject};
  const Method method = Of(Tiny(Join({{kLdarg0, kLdarg1, 0xfe, 0x13},
                                      With(Op::kStfld, field.token),
                                      {kLdarg0},
                                      With(Op::kLdfld, field.token),
                                      {kRet}})));
  ASSERT_EQ(WeaveFields(method, {{&field, 1}, false}, woven_), "");
  EXPECT_EQ(Run({9, 3}), "wanted(7) report(write 9 3 0) return 3");
  ASSERT_EQ(WeaveFields(method, {{&field, 1}, true}, woven_), "");
  EXPECT_EQ(Run({9, 4}), "wanted(7) report(write 9 4 3) wanted(7) report(read 9 4 -) return 4");
}

TEST_F(Weave, FindsWhoUsesAField) {
  const WatchedField field{Field("count"), kSite};
  const auto use = [&](const Blob& code) {
    return FindFieldUse(Tiny(Join({code, {kRet}})), {{&field, 1}});
  };
  EXPECT_EQ(use(With(Op::kStsfld, field.token)).accessed, &field);
  EXPECT_EQ(use(With(Op::kLdsfld, field.token)).accessed, nullptr);
  EXPECT_EQ(use(With(Op::kLdsflda, field.token)).addressed, &field);
  EXPECT_EQ(use(Join({{0x21}, With(Op::kStsfld, field.token), Blob(3)})).accessed, nullptr);
}

TEST_F(Weave, InjectsAReturnThatClearsOutParameters) {
  signature_ = {kStaticCall, 1, 0x05, 0x10, kInt};
  FaultProbe probe{kSite, FaultProbe::Kind::kReturn, {Constant::Kind::kInteger, 255}, 1};
  const Method method = Of(Tiny({kLdc0, kRet}));
  ASSERT_EQ(WeaveFault(method, probe, woven_), "");
  EXPECT_EQ(Run({3}), "wanted(7) report(entry - - - &3) return 0");
  machine_.answers["report"] = 1;
  machine_.answers["errand"] = static_cast<int64_t>(Next::kMakeFault);
  EXPECT_EQ(Run({3}), "wanted(7) report(entry - - - &3) errand(7,1) clear(3) return 255");
  EXPECT_EQ(Run({0}), "wanted(7) report(entry - - - &0) errand(7,1) return 255");
  probe.value.integer = 256;
  EXPECT_THAT(WeaveFault(method, probe, woven_), HasSubstr("does not fit"));
}

TEST_F(Weave, AnAsyncCallLastsFromItsFirstRunToItsResult) {
  signature_ = {kInstanceCall, 0, 0x01};
  const Token builder = module_.CoreType("System.Runtime.CompilerServices.AsyncTaskMethodBuilder");
  const StateMachine machine{.state = Field("state"),
                             .builder = Field("builder", Coded(Element::kValueType, builder)),
                             .outer = type_};
  const auto tell = [&](const char* name) {
    return Join({{kLdarg0}, With(Op::kCall, module_.MemberRef(builder, name, signature_)), {kRet}});
  };
  const Method method = Of(Tiny(Join({{kLdarg0},
                                      With(Op::kLdfld, machine.state),
                                      {0x2c, 7},
                                      tell("AwaitOnCompleted"),
                                      tell("SetResult"),
                                      tell("SetException")})));
  ASSERT_EQ(WeaveAsyncCalls(method, machine, {kSite}, woven_), "");
  machine_.answers["get_Id"] = 42;
  machine_.fields[machine.state] = -1;
  EXPECT_THAT(Run({1}), testing::MatchesRegex(
                            R"(begin\(7\) .* suspend\(7,42,100\) AwaitOnCompleted\(1\) return)"));
  machine_.fields[machine.state] = 0;
  const std::string search = "get_Task(1) get_Id(1) find(7,42,1) ";
  EXPECT_EQ(Run({1}), search + "SetResult(1) return");
  machine_.answers["find"] = 100;
  EXPECT_EQ(Run({1}), search + "finish(7,100,0) SetResult(1) return");
}

// Makes a method of nested branches, switches and try blocks, which calls Mark as it goes.
class RandomMethod {
 public:
  RandomMethod(uint32_t seed, Token mark) : dice_(seed), mark_(mark) {
    Block(4);
    Put({kLdarg0, kRet});
  }

  Blob body() const { return Fat(code_, 0, clauses_); }
  const std::vector<LineStart>& lines() const { return lines_; }

 private:
  uint32_t here() const { return static_cast<uint32_t>(code_.size()); }
  void Put(const Blob& bytes) { code_ = Join({code_, bytes}); }
  // Gives the end of the jump, for Land.
  uint32_t Jump(Op op) {
    Put(With(op, 0));
    return here();
  }
  void Land(uint32_t jump) { std::ranges::copy(Fixed(4, here() - jump), &code_[jump - 4]); }

  void Block(int depth, bool may_throw = true) {
    for (auto count = 1 + dice_() % 3; count > 0; --count) {
      lines_.push_back({here(), here() + 1});
      Put(Join({With(Op::kLdcI4, here()), With(Op::kCall, mark_), {kPop}}));
      const auto choice = depth == 0 ? 0 : dice_() % 6;
      if (choice == 1 && may_throw) Put({kLdarg0, kLdc0 + 1, 0x33, 2, kLdarg0, kThrow});
      if (choice == 2) Switch(depth - 1, may_throw);
      if (choice > 2) Try(static_cast<ClauseKind>(choice - 3), depth - 1, may_throw);
    }
  }

  void Switch(int depth, bool may_throw) {
    Put(Join({{kLdarg0}, With(Op::kSwitch, 2), Fixed(4, 0), Fixed(4, 0)}));
    const uint32_t last_target = here();
    Block(depth, may_throw);
    Land(last_target);
  }

  void Try(ClauseKind kind, int depth, bool may_throw) {
    ClauseOf<uint32_t> clause{kind, here()};
    Block(depth, may_throw);
    std::vector<uint32_t> leaves = {Jump(Op::kLeave)};
    clause.try_end = here();
    if (kind == ClauseKind::kFilter) {
      clause.filter = here();
      Put({kPop, static_cast<uint8_t>(kLdc0 + dice_() % 2), 0xfe, 0x11});
    }
    clause.handler_start = here();
    Put({static_cast<uint8_t>(kind == ClauseKind::kFinally ? 0 : kPop)});
    Block(depth, may_throw && kind != ClauseKind::kFinally);
    if (kind == ClauseKind::kFinally) {
      Put({0xdc});
    } else {
      leaves.push_back(Jump(Op::kLeave));
    }
    clause.handler_end = here();
    clauses_.push_back(clause);
    for (const uint32_t leave : leaves) Land(leave);
  }

  std::mt19937 dice_;
  Token mark_;
  Blob code_;
  std::vector<ClauseOf<uint32_t>> clauses_;
  std::vector<LineStart> lines_;
};

TEST_F(Weave, AWovenMethodDoesWhatItDidBefore) {
  const std::regex natives(R"([a-z_]+\([^)]*\) )");
  const std::regex marks(R"(Mark\((\d+)\) )");
  machine_.answers["begin_step"] = 1;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const RandomMethod random(seed, Callee("Mark"));
    const CallProbe probe{kSite, seed % 2 == 0,
                          seed % 3 == 0 ? random.lines() : std::span<const LineStart>()};
    ASSERT_EQ(WeaveCalls(Of(random.body()), probe, woven_), "") << seed;
    for (const int64_t argument : {0, 1, 2}) {
      const auto own_part = [&](const std::string& log) {
        return std::regex_replace(std::regex_replace(log, marks, "$1 "), natives, "");
      };
      EXPECT_EQ(own_part(Run({argument})), own_part(machine_.Run(body_, {argument}))) << seed;
    }
  }
}

}  // namespace
}  // namespace hotwick::rewrite::il::test
