#include "rewrite/il/signature.h"

#include <gtest/gtest.h>

#include "rewrite/il/test_module.h"

namespace hotwick::rewrite::il::test {
namespace {

TEST(Signature, NumbersComeBackAsTheyWereWritten) {
  for (const uint32_t number : {0, 0x7f, 0x80, 0x3fff, 0x4000, 0x1fff'ffff}) {
    Signature signature;
    Reader reader(signature.Number(number).bytes());
    EXPECT_EQ(reader.Number(), number);
    EXPECT_TRUE(reader.rest().empty());
  }
}

TEST(Signature, SplitsAMethodsTypes) {
  const std::vector<Blob> types = {{0x14, 0x08, 2, 1, 5, 2, 0, 0},     // int[5,]
                                   {0x1b, 0x00, 1, 0x01, 0x0f, 0x05},  // delegate*<byte*, void>
                                   {0x15, 0x11, 0x09, 2, 0x13, 0, 0x1d, 0x1e, 0},
                                   {0x10, 0x0e}};
  const Blob required_modifier = {0x1f, 0x05};
  const Blob bytes =
      Join({{0x30, 1, 4, 0x01}, types[0], types[1], types[2], required_modifier, types[3]});
  const auto method = MethodSignature::Read(bytes);
  ASSERT_TRUE(method);
  EXPECT_TRUE(method->has_this);
  EXPECT_EQ(method->type_parameters, 1U);
  for (uint32_t i = 0; i < types.size(); ++i) {
    EXPECT_EQ(Copy(method->parameters[i].bytes()), types[i]);
  }
  EXPECT_TRUE(method->parameters[4].bytes().empty());
  EXPECT_EQ(method->parameters[2].Definition(), 0x0100'0002U);
  EXPECT_FALSE(method->parameters[2].IsReference());
  EXPECT_TRUE(method->parameters[3].Target().IsReference());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(MethodSignature::Read(Bytes(bytes).first(size))) << size;
  }
}

TEST(Signature, PutsArgumentsInThePlaceOfParameters) {
  const Blob open = {0x15, 0x12, 0x09, 2, 0x13, 1, 0x1d, 0x1e, 0};
  const Blob of_type = {kInstantiationSignature, 2, 0x08, 0x1e, 0};
  const Blob of_method = {kInstantiationSignature, 1, 0x0e};
  Signature exact;
  exact.Add(Type::At(open), {*TypeList::Counted(of_type), *TypeList::Counted(of_method)});
  EXPECT_EQ(Copy(exact.bytes()), (Blob{0x15, 0x12, 0x09, 2, 0x1e, 0, 0x1d, 0x0e}));

  Signature lacking;
  lacking.Add(Type::At(open), {.of_type = *TypeList::Counted(of_method)});
  EXPECT_TRUE(lacking.bytes().empty());
}

TEST(Signature, NestingIsBounded) {
  EXPECT_TRUE(Type::At(Join({Blob(100'000, 0x1d), {0x08}})).bytes().empty());
}

}  // namespace
}  // namespace hotwick::rewrite::il::test
