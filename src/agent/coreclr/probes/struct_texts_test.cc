#include "agent/coreclr/probes/struct_texts.h"

#include <gtest/gtest.h>

namespace hotwick::agent::coreclr {
namespace {

constexpr uint32_t kNegative = 1U << 31;

TEST(StructTexts, SpellsDecimalsOfEverySize) {
  EXPECT_EQ(SpellDecimal({0, 0, 0}).view(), "0");
  EXPECT_EQ(SpellDecimal({2 << 16, 0, 1999}).view(), "19.99");
  EXPECT_EQ(SpellDecimal({kNegative | 28 << 16, 0, 1}).view(), "-0.0000000000000000000000000001");
  EXPECT_EQ(SpellDecimal({0, UINT32_MAX, UINT64_MAX}).view(), "79228162514264337593543950335");
  EXPECT_EQ(SpellDecimal({UINT32_MAX, UINT32_MAX, UINT64_MAX}).view(),
            "-7.9228162514264337593543950335");
}

TEST(StructTexts, GivesADoubleOnlyIfNoDigitIsLost) {
  EXPECT_EQ(AsDouble({kNegative | 2 << 16, 0, 1999}), -19.99);
  EXPECT_EQ(AsDouble({0, 0, 1'000'000'000'000'001}), std::nullopt);
  EXPECT_EQ(AsDouble({0, 1, 0}), std::nullopt);
  EXPECT_EQ(AsDouble({23 << 16, 0, 1}), std::nullopt);
}

TEST(StructTexts, SpellsAGuid) {
  EXPECT_EQ(SpellGuid({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255}).view(),
            "03020100-0504-0706-0809-0a0b0c0d0eff");
}

TEST(StructTexts, SpellsTheEarliestAndTheLatestTime) {
  EXPECT_EQ(SpellDateTime(0).view(), "0001-01-01T00:00:00");
  EXPECT_EQ(SpellDateTime(uint64_t{1} << 62 | 3'155'378'975'999'999'999).view(),
            "9999-12-31T23:59:59.9999999Z");
}

}  // namespace
}  // namespace hotwick::agent::coreclr
