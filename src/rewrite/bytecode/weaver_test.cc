// Whether woven code verifies and runs is for a real JVM to say: see test_hotspot_rewriting.py.

#include "rewrite/bytecode/weaver.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "rewrite/bytecode/bridge.h"
#include "rewrite/bytecode/descriptor.h"
#include "rewrite/bytecode/flow.h"
#include "rewrite/bytecode/test_classes.h"

namespace hotwick::bytecode {
namespace {

using test_classes::AsBytes;
using test_classes::ClassMaker;
using test_classes::Everywhere;
using test_classes::Method;
using test_classes::U1;
using test_classes::U2;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

std::string ClassOf(const Method& method, size_t version = 52) {
  ClassMaker maker;
  maker.AddMethod(method);
  return maker.Finish(version);
}

struct Weaving {
  Weaving(std::string class_file, MethodProbes probes)
      : bytes(std::move(class_file)), chooser(probes) {
    EXPECT_TRUE(before.Parse(AsBytes(bytes)));
    outcome = Weave(before, chooser, out);
    EXPECT_TRUE(after.Parse(outcome == Outcome::kWoven ? out.view() : AsBytes(bytes)));
  }

  Code code(size_t method = 0) const { return *ReadCode(after.methods()[method]); }

  std::vector<Instruction> instructions(size_t method = 0) const {
    std::vector<Instruction> all;
    for (uint32_t pc = 0; const auto each = Decode(code(method).instructions, pc);) {
      all.push_back(*each);
      pc = each->end();
    }
    return all;
  }

  std::vector<std::string_view> Called(std::string_view Reference::*part) const {
    std::vector<std::string_view> called;
    for (const Instruction& each : instructions()) {
      if (each.opcode == kInvokestatic) called.push_back(after.ReferenceAt(each.operand).*part);
    }
    return called;
  }

  std::optional<Refusal> refusal() const {
    if (outcome != Outcome::kUnchanged || chooser.refused.empty()) return {};
    return chooser.refused[0].second;
  }

  std::string bytes;
  Everywhere chooser;
  ClassFile before;
  ClassFile after;
  Writer out;
  Outcome outcome;
};

TEST(Descriptor, SplitsAMethodWhoseTypesHaveParentheses) {
  std::string_view types = ParameterTypes("(I[[La)b;J)[D");
  EXPECT_EQ(TakeType(types), "I");
  EXPECT_EQ(TakeType(types), "[[La)b;");
  EXPECT_EQ(types, "J");
  EXPECT_EQ(ResultType("(I[[La)b;J)[D"), "[D");
}

TEST(ClassFile, ListsWhatAClassHas) {
  const std::string bytes = test_classes::Sample();
  ClassFile file;
  ASSERT_TRUE(file.Parse(AsBytes(bytes)));
  EXPECT_EQ(file.name(), "Sample");
  EXPECT_EQ(file.source_file(), "Sample.java");
  EXPECT_EQ(file.ParameterName(file.methods()[1], 0), "key");
  EXPECT_EQ(file.ParameterName(file.methods()[0], 0), "");
}

TEST(ClassFile, RejectsAFileThatIsCutShort) {
  const std::string bytes = test_classes::Sample();
  ClassFile file;
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(file.Parse(AsBytes(bytes).first(size))) << size;
  }
}

TEST(Bridge, HasEveryNative) {
  Writer out;
  ClassFile file;
  ASSERT_TRUE(WriteBridgeClass(out) && file.Parse(out.view()));
  EXPECT_EQ(file.name(), kBridgeName);
  EXPECT_EQ(file.fields()[0].name, kMissedCallsField);
  ASSERT_EQ(file.methods().size(), static_cast<size_t>(Native::kDoubleBits) + 1);
  EXPECT_EQ(file.methods()[static_cast<size_t>(Native::kWanted)].name, "wanted");
}

TEST(Weaver, MakesFramesThatItsOwnCodeFollowsAndCallsOnlyTheBridge) {
  for (int calls = 0; calls <= static_cast<int>(Calls::kInjectDelay); ++calls) {
    const Weaving weaving(test_classes::Sample(), {static_cast<Calls>(calls), 0, true, true});
    ASSERT_EQ(weaving.outcome, Outcome::kWoven);
    EXPECT_THAT(weaving.Called(&Reference::owner), Each(std::string_view(kBridgeName)));
    Flow flow(weaving.after);
    for (const Member& method : weaving.after.methods()) {
      EXPECT_EQ(flow.Analyse(method, *ReadCode(method)), std::nullopt);
      EXPECT_TRUE(flow.framed());
    }
  }
}

TEST(Weaver, OnlyCountsWhenThatIsAll) {
  const Weaving weaving(ClassOf({.descriptor = "(IJ)V"}), {Calls::kCount});
  EXPECT_THAT(weaving.Called(&Reference::name), ElementsAre("begin", "finish", "finish"));
  EXPECT_EQ(weaving.code().max_locals, 4 + 2 + 1);  // The start, and the exception.
  for (size_t i = 0; i < weaving.after.pool_count(); ++i) {
    EXPECT_NE(weaving.after.TagAt(i), Tag::kInteger);
  }
}

TEST(Weaver, MovesLinesVariablesAndAnnotations) {
  const Weaving weaving(test_classes::Sample(), {Calls::kCount});
  const Member& method = weaving.after.methods()[1];
  const Code code = weaving.code(1);
  std::vector<std::pair<int, int>> lines;
  weaving.after.ForEachLine(method, [&](uint16_t pc, uint16_t line) {
    lines.emplace_back(line, pc == 0 ? 0 : code.instructions[pc]);
  });
  EXPECT_THAT(lines, ElementsAre(Pair(10, 0), Pair(11, kAload), Pair(12, kAstore3)));
  weaving.after.ForEachVariable(method, [&](const LocalVariable& variable) {
    EXPECT_EQ(variable.start, 0);
    EXPECT_EQ(code.instructions[variable.length], kAthrow);
  });
  Reader annotations(weaving.after.FindAttribute(code.attributes, "RuntimeVisibleTypeAnnotations"));
  annotations.Take(3);
  EXPECT_EQ(code.instructions[annotations.U2()], kGetfield);
}

TEST(Weaver, LogsOnlyLocalsThatAreAssigned) {
  ClassMaker maker;
  const size_t integer = maker.Text("I");
  const std::string variables =
      U2({2, 0, 3, maker.Text("late"), integer, 0}) + U2({0, 3, maker.Text("never"), integer, 1});
  maker.AddMethod(
      {.code = U1({kIconst0, kIstore0, kReturn}),
       .tables = {{"LineNumberTable", U2({2, 0, 1, 2, 2})}, {"LocalVariableTable", variables}}});
  const Weaving weaving(maker.Finish(), {.lines = true});
  const auto late = testing::Field(&Variable::name, "late");
  EXPECT_THAT(weaving.chooser.logged, ElementsAre(Pair(1, IsEmpty()), Pair(2, ElementsAre(late))));
}

TEST(Weaver, LogsAStatementOfTwoLinesOnceForEach) {
  const Weaving weaving(ClassOf({.code = U1({kIconst0, kIconst0, kIadd, kPop, kReturn}),
                                 .tables = {{"LineNumberTable", U2({4, 0, 1, 1, 2, 2, 1, 3, 2})}}}),
                        {.lines = true});
  EXPECT_THAT(weaving.chooser.logged, ElementsAre(testing::Key(1), testing::Key(2)));
}

TEST(Weaver, WidensAJumpThatNoLongerReaches) {
  const size_t distance = INT16_MAX;
  const Weaving weaving(
      ClassOf({.code = U1({kIconst0, kIfeq}) + U2({distance}) + std::string(distance - 3, kNop) +
                       U1({kReturn}),
               .tables = {{"StackMapTable", U2({1}) + U1({251}) + U2({distance + 1})},
                          {"LineNumberTable", U2({1, 10, 1})}}}),
      {.lines = true});
  const std::vector<Instruction> code = weaving.instructions();
  EXPECT_EQ(code[1].opcode, kIfne);
  EXPECT_EQ(code[1].Target(0), code[3].pc);
  EXPECT_EQ(code[2].bytes[0], kGotoW);
  EXPECT_EQ(code[2].Target(0), code.back().pc);
}

TEST(Weaver, TellsOfAMethodThatOutgrowsTheJit) {
  const Weaving weaving(ClassOf({.code = std::string(7990, kNop) + U1({kReturn})}),
                        {Calls::kCount});
  EXPECT_EQ(weaving.chooser.outgrown, 1);
}

TEST(Weaver, RefusesWithTheReason) {
  const auto refusal = [](const Method& method, Calls calls, size_t version = 52) {
    return Weaving(ClassOf(method, version), {calls}).refusal();
  };
  EXPECT_EQ(refusal({.access = kAccNative, .code = ""}, Calls::kCount), Refusal::kNoCode);
  EXPECT_EQ(refusal({}, Calls::kCount, kNewestVersion + 1), Refusal::kUnknownVersion);
  EXPECT_EQ(refusal({.code = U1({kPop, kReturn})}, Calls::kCount), Refusal::kMalformed);
  EXPECT_EQ(refusal({.code = U1({kNop})}, Calls::kCount), Refusal::kMalformed);
  EXPECT_EQ(refusal({.code = std::string(65530, kNop) + U1({kReturn})}, Calls::kCount),
            Refusal::kTooLong);
  EXPECT_EQ(refusal({.max_locals = 65535}, Calls::kCount), Refusal::kTooManyLocals);
  EXPECT_EQ(refusal({.name = "<init>", .access = 0}, Calls::kInjectReturn),
            Refusal::kConstructorReturn);
  EXPECT_EQ(refusal({}, Calls::kStep), Refusal::kNoLines);
}

TEST(Weaver, RefusesWhenThePoolIsFull) {
  ClassMaker maker;
  maker.AddMethod({});
  while (maker.Text("") < 65520) continue;
  EXPECT_EQ(Weaving(maker.Finish(), {Calls::kCount}).refusal(), Refusal::kPoolFull);
}

TEST(Weaver, LeavesARefusedMethodAsItWas) {
  const Weaving weaving(test_classes::Sample(), {Calls::kInjectReturn});
  EXPECT_EQ(weaving.outcome, Outcome::kWoven);
  EXPECT_THAT(weaving.chooser.refused, Contains(Pair("<init>", Refusal::kConstructorReturn)));
  EXPECT_EQ(AsText(weaving.after.methods()[0].code), AsText(weaving.before.methods()[0].code));
}

}  // namespace
}  // namespace hotwick::bytecode
