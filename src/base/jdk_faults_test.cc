#include "base/jdk_faults.h"

#include <gtest/gtest.h>

namespace hotwick::base {
namespace {

TEST(JdkRelease, KnowsWhereTheEventsOfCodeCrash) {
  for (const char* version : {"1.8.0_72", "1.8.0_372", "1.8.0_", "9", "10.0.2", "11", "11.0.9.1",
                              "11.0.10", "12.0.2", "13.0.14", "14", "16.0.2", ""}) {
    EXPECT_TRUE(JdkRelease::Of(version).CrashesOnCodeEvents()) << version;
  }
  for (const char* version :
       {"1.8.0_382", "1.8.0_472", "11.0.11", "11.0.16.1", "17", "17.0.15", "21.0.1", "25"}) {
    EXPECT_FALSE(JdkRelease::Of(version).CrashesOnCodeEvents()) << version;
  }
}

TEST(JdkRelease, KnowsWhereTheEventsOfThreadsCrash) {
  for (const char* version : {"19.0.2", "20", "21", "21.0.0", "21.0.1", "21.0.1.0.101"}) {
    EXPECT_TRUE(JdkRelease::Of(version).CrashesOnThreadEvents()) << version;
  }
  for (const char* version : {"1.8.0_21", "11.0.1", "17", "18", "21.0.2", "21.0.10", "22", "25"}) {
    EXPECT_FALSE(JdkRelease::Of(version).CrashesOnThreadEvents()) << version;
  }
}

}  // namespace
}  // namespace hotwick::base
