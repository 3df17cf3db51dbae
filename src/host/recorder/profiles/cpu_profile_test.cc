#include "host/recorder/profiles/cpu_profile.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "host/recording/reader.h"

namespace hotwick::recorder {
namespace {

TEST(CpuProfile, UnwalkedTicksGoToTheNextStackOrElseToTheLast) {
  const os::Fd file(memfd_create("recording", MFD_CLOEXEC));
  recording::Writer writer(os::Fd(dup(file.get())), "recording", {.interval_ns = 1});
  symbols::Symbolizer symbolizer;
  const TriggerSetup setup{.interval_ns = base::kNsPerSecond, .wanted = false};
  CpuProfile profile(writer, symbolizer, writer.AddProcess({}), getpid(), true, setup);
  const wire::SampleRecord two_ticks{.time_ns = 1,
                                     .tid = static_cast<uint32_t>(getpid()),
                                     .detail = 2,
                                     .source = wire::SampleSource::kTimer};

  profile.AddSample(two_ticks, {writer.AddFrame({"first"})}, true);
  for (int count = 0; count < 3; ++count) profile.AddUnwalked(two_ticks);
  profile.AddSample(two_ticks, {writer.AddFrame({"second"})}, true);
  for (int count = 0; count < 2; ++count) profile.AddUnwalked(two_ticks);
  ASSERT_TRUE(profile.Finish());

  ASSERT_TRUE(writer.Flush(base::UnixNs()));
  const auto read = recording::ReadRecording(fmt::format("/proc/self/fd/{}", file.get()));
  const auto& samples = read->samples;
  ASSERT_EQ(samples.size(), 3);
  EXPECT_THAT((std::array{samples[0].weight, samples[1].weight, samples[2].weight}),
              testing::ElementsAre(2, 8, 4));
  EXPECT_NE(samples[0].stack, samples[1].stack);
  EXPECT_EQ(samples[1].stack, samples[2].stack);
}

}  // namespace
}  // namespace hotwick::recorder
