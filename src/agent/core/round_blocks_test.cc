#include "agent/core/round_blocks.h"

#include <gtest/gtest.h>

#include <set>
#include <vector>

namespace hotwick::agent {
namespace {

TEST(RoundBlocks, EachRoundOfAStrideIsEquallyLikely) {
  constexpr uint64_t kFirst = 1003;
  constexpr int kDrawsPerRound = 2000;
  for (const uint32_t count : {1, 2, 7, 10, 25}) {
    std::vector<int> hits(count);
    for (uint64_t seed = 0; seed < uint64_t{count} * kDrawsPerRound; ++seed) {
      ++hits.at(RoundBlocks(10, seed).RoundIn(kFirst, count, base::Hash(~seed)) - kFirst);
    }
    for (const int round_hits : hits) EXPECT_NEAR(round_hits, kDrawsPerRound, 200) << count;
  }
}

TEST(RoundBlocks, LongStridesShareOneRoundOfEachBlock) {
  const RoundBlocks blocks(10, 1);
  std::set<uint64_t> rounds;
  for (uint64_t thread = 0; thread < 1000; ++thread) {
    rounds.insert(blocks.RoundIn(100, 200, base::Hash(thread)));
  }
  EXPECT_EQ(rounds.size(), 20);
  EXPECT_TRUE(rounds.contains(blocks.SharedRoundAfter(100)));
}

TEST(RoundBlocks, OnlyLongStridesAreFitted) {
  const RoundBlocks blocks(10, 1);
  EXPECT_EQ(blocks.Fit(103, 10), 10);
  EXPECT_EQ(blocks.Fit(108, 11), 2);
  EXPECT_EQ(blocks.Fit(103, 20), 17);
  EXPECT_EQ(blocks.Fit(120, 20), 20);
}

TEST(RoundBlocks, TheNextSharedRoundIsLaterAndAtMostTwoBlocksAway) {
  for (const uint32_t length : {1, 2, 16}) {
    for (uint64_t round = 0; round < 100; ++round) {
      const uint64_t next = RoundBlocks(length, 7).SharedRoundAfter(round);
      EXPECT_GT(next, round);
      EXPECT_LT(next, round + uint64_t{2} * length);
    }
  }
}

}  // namespace
}  // namespace hotwick::agent
