#include "host/recording/recent_blocks.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "host/recording/reader.h"
#include "host/recording/writer.h"

namespace hotwick::recording {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;

// Each second has a flush, and one sample of a method with a random name of `name_bytes`.
Result<Recording> Follow(RecentBlocks& recent, uint64_t seconds, size_t name_bytes) {
  Writer writer(std::move(*os::Open("/dev/null", O_WRONLY)), "nowhere", {.interval_ns = 1});
  writer.CopyTo(recent);
  const uint32_t thread = writer.AddThread({writer.AddProcess({.pid = 7}), 8, "main"});
  std::mt19937 random(seconds);
  for (uint64_t second = 1; second <= seconds; ++second) {
    std::string name(name_bytes, ' ');
    for (char& byte : name) byte = static_cast<char>(random());
    writer.AddCpuSample(second * kSecond, thread, std::array{writer.AddFrame({name})}, 1);
    EXPECT_TRUE(writer.Flush(second * kSecond));
    recent.ForgetOld(second * kSecond);
  }
  return ParseRecording(recent.Bytes(), "recent");
}

TEST(RecentBlocks, AreARecordingOfTheLastSeconds) {
  RecentBlocks recent(10 * kSecond);
  const auto recording = Follow(recent, 1003, 10);
  ASSERT_TRUE(recording);
  EXPECT_EQ(recording->integrity, Integrity::kCut);
  EXPECT_EQ(recent.since_ns(), 990 * kSecond);
  EXPECT_EQ(recording->samples.size(), 13);
  EXPECT_EQ(recording->frames.size(), 13);
  EXPECT_EQ(recording->samples.back().time_ns, 1003 * kSecond);
  EXPECT_EQ(recording->threads.at(0).name, "main");
}

TEST(RecentBlocks, ReachLessFarRatherThanGrow) {
  RecentBlocks recent(1000 * kSecond, 20'000);
  const auto recording = Follow(recent, 300, 1000);
  ASSERT_TRUE(recording);
  EXPECT_LE(recent.Bytes().size(), 20'100);
  EXPECT_GE(recording->samples.size(), 10);
  EXPECT_EQ(recording->samples.size(), 300 - recent.since_ns() / kSecond);
}

}  // namespace
}  // namespace hotwick::recording
