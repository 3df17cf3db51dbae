#include "cli/query_options.h"

#include <gtest/gtest.h>

namespace hotwick::cli {
namespace {

constexpr uint64_t kNowNs = 1'800'000'000'000'000'000;  // 2027-01-15T08:00:00Z.

std::string Describe(const QueryWords& words, bool baseline = false) {
  Result<store::Query> query = words.Parse("--", kNowNs);
  if (query && baseline) query = BaselineOptions().Of(*query, kNowNs);
  return query ? query->Describe() : "refused";
}

TEST(QueryOptions, ReadMoments) {
  for (const char* text : {"-1.5d", "-36h", "2027-01-13T20:00Z", "2027-01-13 21:30:00+01:30"}) {
    EXPECT_EQ(Describe({text}), "--from 2027-01-13T20:00:00Z") << text;
  }
  for (const char* text : {"1h", "-", "-5", "2027-02-30", "2027-01-13T25:00", "1969-01-01",
                           "9999-01-01", "yesterday"}) {
    EXPECT_EQ(Describe({text}), "refused") << text;
  }
  EXPECT_EQ(Describe({"now", "-1h"}), "refused");
}

TEST(QueryOptions, CompareWithTheOthersOrTheTimeBefore) {
  EXPECT_EQ(Describe({.where = {"zone=a=b", "version=2"}}, true),
            "--where 'zone=a=b' --where 'version!=2'");
  EXPECT_EQ(Describe({"-1h"}, true), "--from 2027-01-15T06:00:00Z --to 2027-01-15T07:00:00Z");
  EXPECT_EQ(Describe({}, true), "refused");
}

}  // namespace
}  // namespace hotwick::cli
