#include "cli/agent_options.h"

#include <gtest/gtest.h>

namespace hotwick::cli {
namespace {

using Words = std::vector<std::string>;

Result<Words> Read(std::string_view options) { return WordsOfAgentOptions(options, 42, 86'400); }

TEST(AgentOptions, NameTheRecordingAfterTheProcessAndItsStart) {
  EXPECT_EQ(*Read(""), (Words{"--duration=1h", "--output=hotwick-42-19700102-000000.wick"}));
  EXPECT_EQ(*Read("output=100%%-%p"), Words{"--output=100%-42"});
}

TEST(AgentOptions, KeepTheCommasOfAValue) {
  EXPECT_EQ(*Read(" event=cpu, alloc , save-when=cpu>80% for 10s,--output=a,b.wick,\r\n"),
            (Words{"--event=cpu,alloc", "--save-when=cpu>80% for 10s", "--output=a,b.wick"}));
}

TEST(AgentOptions, RefuseWhatIsNoOption) {
  for (const char* text : {"start", "-e cpu", "event=", "output=%", "output=%x", "=1", "--=1"}) {
    EXPECT_FALSE(Read(text)) << text;
  }
}

}  // namespace
}  // namespace hotwick::cli
