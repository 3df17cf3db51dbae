#include "cli/doctor/event_check.h"

#include <gtest/gtest.h>

namespace hotwick::cli::doctor {
namespace {

using attach::RuntimeKind;

TEST(CheckEvents, NamesEachJdkThatIsRefusedAnEvent) {
  for (const auto& [version, remedy] :
       {std::pair("1.8.0_472", "JDK 11"), std::pair("10.0.2", "JDK 11"),
        std::pair("11.0.10", "11.0.11"), std::pair("20", "21.0.2"),
        std::pair("21.0.1", "21.0.2")}) {
    const Check check = CheckEvents(RuntimeKind::kHotSpot, version);
    EXPECT_EQ(check.state, Check::State::kLimited) << version;
    EXPECT_NE(check.message.find(remedy), std::string::npos) << check.message;
  }
}

TEST(CheckEvents, TellsOfARuntimeThatIsNewerThanItKnows) {
  for (const auto& [runtime, version] : {std::pair(RuntimeKind::kHotSpot, "26-ea"),
                                         std::pair(RuntimeKind::kCoreClr, "11.0.0-rc.1")}) {
    const Check check = CheckEvents(runtime, version);
    EXPECT_EQ(check.state, Check::State::kLimited) << version;
    EXPECT_NE(check.message.find("newer than hotwick knows"), std::string::npos) << check.message;
  }
}

TEST(CheckEvents, PassesTheOthers) {
  for (const char* version : {"11.0.11", "17.0.15", "21.0.2", "25-ea", ""}) {
    EXPECT_EQ(CheckEvents(RuntimeKind::kHotSpot, version).state, Check::State::kOk) << version;
  }
  EXPECT_EQ(CheckEvents(RuntimeKind::kCoreClr, "8.0.15").state, Check::State::kOk);
}

}  // namespace
}  // namespace hotwick::cli::doctor
