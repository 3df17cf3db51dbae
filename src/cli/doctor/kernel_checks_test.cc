#include "cli/doctor/kernel_checks.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace hotwick::cli::doctor {
namespace {

using ::testing::HasSubstr;

TEST(ExplainPerf, BlamesTheSettingOnlyWhenTheKernelItselfRefused) {
  const Check setting = ExplainPerf({.error_number = EACCES, .paranoia = 3, .has_filter = true});
  EXPECT_EQ(setting.command, "sudo sysctl kernel.perf_event_paranoid=2");

  const Check filter = ExplainPerf({.error_number = EPERM, .paranoia = 3, .has_filter = true});
  EXPECT_THAT(filter.message, HasSubstr("seccomp"));
  EXPECT_EQ(filter.command, "");

  EXPECT_EQ(ExplainPerf({.error_number = EACCES, .paranoia = 2}).command, "");
}

TEST(ExplainPerf, TellsAKernelWithoutPerfFromAFilterThatPretendsSo) {
  EXPECT_THAT(ExplainPerf({.error_number = ENOSYS, .has_filter = true}).message,
              HasSubstr("no perf events"));
  EXPECT_THAT(ExplainPerf({.error_number = ENOSYS, .paranoia = 2, .has_filter = true}).message,
              HasSubstr("seccomp"));
}

}  // namespace
}  // namespace hotwick::cli::doctor
