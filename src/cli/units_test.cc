#include "cli/units.h"

#include <gtest/gtest.h>

namespace hotwick::cli {
namespace {

using namespace std::chrono_literals;

TEST(Units, ParsesDurations) {
  EXPECT_EQ(*ParseDuration("250us"), 250us);
  EXPECT_EQ(*ParseDuration("10ms"), 10ms);
  EXPECT_EQ(*ParseDuration("1.5s"), 1500ms);
  EXPECT_EQ(*ParseDuration("5m"), 5min);
  EXPECT_EQ(*ParseDuration("1h"), 1h);
  EXPECT_EQ(*ParseDuration("0"), 0s);
}

TEST(Units, RefusesWhatIsNotADuration) {
  for (const char* text :
       {"", "10", "s", ".s", "-1s", "1.2.3s", "1e3s", "1 s", "5min", "nans", "9999999999999h"}) {
    EXPECT_FALSE(ParseDuration(text)) << text;
  }
}

TEST(Units, ParsesSizes) {
  EXPECT_EQ(*ParseSize("4096"), 4096U);
  EXPECT_EQ(*ParseSize("512k"), 512U << 10);
  EXPECT_EQ(*ParseSize("64MB"), 64U << 20);
  EXPECT_EQ(*ParseSize("1.5GiB"), 3U << 29);
  for (const char* text : {"", "k", "-1k", "1kk", "1ib", "1 k", "1e3", "10ms", "9999999999t"}) {
    EXPECT_FALSE(ParseSize(text)) << text;
  }
}

TEST(Units, FormatsSizesAndNumbers) {
  EXPECT_EQ(FormatSize(999), "999 B");
  EXPECT_EQ(FormatSize(1023 << 10), "1.0 MB");
  EXPECT_EQ(FormatSize(41 << 20), "41 MB");
  EXPECT_EQ(FormatSize(UINT64_MAX), "16 EB");
  EXPECT_EQ(FormatNumber(100), "100");
  EXPECT_EQ(FormatNumber(1'024'000), "1,024,000");
}

TEST(Units, FormatsDurations) {
  EXPECT_EQ(FormatDuration(0s), "0s");
  EXPECT_EQ(FormatDuration(250us), "250us");
  EXPECT_EQ(FormatDuration(999900us), "1s");
  EXPECT_EQ(FormatDuration(1254ms), "1.25s");
  EXPECT_EQ(FormatDuration(125s), "2m05s");
  EXPECT_EQ(FormatDuration(61min), "1h01m");
}

TEST(Units, AShareIsAPercentageOrAFraction) {
  EXPECT_EQ(*ParseShare("10%", 100), 100'000);
  EXPECT_EQ(*ParseShare("0.1", 100), 100'000);
  EXPECT_EQ(*ParseShare("1e-9", 100), 1);
  for (const char* bad : {"10", "101%", "-1%", "nan", "%", ""})
    EXPECT_FALSE(ParseShare(bad, 100)) << bad;
}

}  // namespace
}  // namespace hotwick::cli
