#include <gtest/gtest.h>
#include <sys/mman.h>

#include <map>
#include <random>

#include "base/array.h"
#include "base/flat_map.h"
#include "base/pages.h"
#include "base/text.h"

namespace hotwick::base {
namespace {

TEST(Array, KeepsItsItemsAsItGrowsAndStopsAtItsCap) {
  Array<uint64_t> array(5000);
  for (uint64_t i = 0; i < 5000; ++i) ASSERT_TRUE(array.Push(i * i));
  EXPECT_FALSE(array.Push(0));
  EXPECT_FALSE(array.Resize(5001));
  ASSERT_EQ(array.size(), 5000U);
  for (uint64_t i = 0; i < 5000; ++i) ASSERT_EQ(array[i], i * i);
}

TEST(FlatMap, AgreesWithAStandardMap) {
  std::mt19937_64 random(1);
  FlatMap<uint64_t> map(1000);
  std::map<uint64_t, uint64_t> model;
  for (int step = 0; step < 50'000; ++step) {
    const uint64_t key = 1 + random() % 700;
    const uint64_t* found = map.Find(key);
    ASSERT_EQ(found != nullptr ? *found : 0, model.contains(key) ? model[key] : 0);
    if (random() % 3 == 0) {
      map.Erase(key);
      model.erase(key);
    } else {
      model[key] = random() | 1;
      ASSERT_NE(map.Put(key, model[key]), nullptr);
    }
  }
  std::map<uint64_t, uint64_t> listed;
  map.ForEach([&](uint64_t key, uint64_t value) { listed[key] = value; });
  EXPECT_EQ(listed, model);
  EXPECT_EQ(map.size(), model.size());
}

TEST(FlatMap, WhenFullReplacesButDoesNotAdd) {
  FlatMap<int> map(1);
  EXPECT_EQ(map.Put(0, 1), nullptr);
  EXPECT_NE(map.Put(7, 1), nullptr);
  EXPECT_EQ(map.Put(8, 1), nullptr);
  EXPECT_EQ(*map.Put(7, 2), 2);
  EXPECT_EQ(map.Find(0), nullptr);
}

TEST(Text, CutsWhatDoesNotFit) {
  Text<8> text;
  text.Append("pc=").AppendNumber(255, 16).Append(' ').AppendNumber(12345);
  EXPECT_STREQ(text.c_str(), "pc=ff 12");
  EXPECT_EQ(Head("abc", 9), "abc");
  EXPECT_EQ(Tail("abc", 9), "");
}

TEST(Pages, AreZeroAfterADiscardEvenIfTheyWereLocked) {
  auto* page = static_cast<char*>(AllocatePages(kPageSize));
  ASSERT_EQ(mlock(page, kPageSize), 0);
  page[0] = 1;
  DiscardPages(page, kPageSize);
  EXPECT_EQ(page[0], 0);
  FreePages(page, kPageSize);
}

TEST(Pages, ADiscardSparesItsNeighbours) {
  constexpr size_t kBytes = 3 << 16;
  auto* bytes = static_cast<char*>(AllocatePages(kBytes));
  std::fill_n(bytes, kBytes, 1);
  DiscardBytes(bytes + 1, kBytes - 2);
  EXPECT_EQ(std::count(bytes + 1, bytes + kBytes - 1, 0), kBytes - 2);
  EXPECT_EQ(bytes[0] + bytes[kBytes - 1], 2);
  FreePages(bytes, kBytes);
}

}  // namespace
}  // namespace hotwick::base
