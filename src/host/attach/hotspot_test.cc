#include <gtest/gtest.h>

#include <random>

#include "base/perf_data.h"
#include "host/attach/hotspot_options.h"
#include "host/attach/hotspot_protocol.h"

namespace hotwick::attach {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
using Words = std::vector<std::string>;

constexpr const char* kDisable = "-XX:+DisableAttachMechanism";
constexpr const char* kEnable = "-XX:-DisableAttachMechanism";

HotSpotOptions Options(const Words& command,
                       const std::map<std::string, std::string>& variables = {}) {
  const std::map<std::string, std::string> files = {{"args", "-XX:VMOptionsFile=options"},
                                                    {"options", "-Xrs -XX:Flags=flags"},
                                                    {"flags", "+DisableAttachMechanism\n"},
                                                    {"loop", "@loop"}};
  return ReadHotSpotOptions(command, variables, [&](const std::string& path) {
    return files.contains(path) ? std::optional(files.at(path)) : std::nullopt;
  });
}

TEST(HotSpotOptions, SplitAsTheLauncherDoes) {
  EXPECT_EQ(SplitJavaOptions(" -a\t'b c'\"d\" # -e\n-f#g"), (Words{"-a", "b cd", "-f#g"}));
}

TEST(HotSpotOptions, TheLastOneWins) {
  EXPECT_FALSE(Options({"java", kDisable, kEnable}).attach_disabled);
  EXPECT_TRUE(Options({"javac", "-J"s + kDisable}).attach_disabled);
  for (const char* early : {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"}) {
    EXPECT_TRUE(Options({"java"}, {{early, kDisable}}).attach_disabled);
    EXPECT_FALSE(Options({"java", kEnable}, {{early, kDisable}}).attach_disabled);
  }
  EXPECT_TRUE(Options({"java", kEnable}, {{"_JAVA_OPTIONS", kDisable}}).attach_disabled);
}

TEST(HotSpotOptions, FilesAreFollowed) {
  EXPECT_TRUE(Options({"java", "@args"}).attach_disabled);
  EXPECT_TRUE(Options({"java", "@args"}).reduced_signals);
  EXPECT_EQ(Options({"java", "@gone"}).unread_file, "gone");
  EXPECT_EQ(Options({"java", "@loop", "@@literal"}).unread_file, "");
}

TEST(HotSpotProtocol, TheRequestHasThreeArguments) {
  EXPECT_EQ(*HotSpotLoadRequest("/a.so", "x=y"), "1\0load\0/a.so\0true\0x=y\0"s);
  EXPECT_FALSE(HotSpotLoadRequest(std::string(1025, 'a'), ""));
}

TEST(HotSpotProtocol, EveryVersionsReplyIsUnderstood) {
  EXPECT_TRUE(CheckHotSpotLoadReply("0\n0\n", 7));
  EXPECT_TRUE(CheckHotSpotLoadReply("0\nreturn code: 0\n", 7));
  const std::map<std::string, std::string> causes = {
      {"", "hung up"},
      {"0\n", "could not load"},
      {"-1\n", "could not load"},
      {"0\n-1\n", "could not start"},
      {"0\nreturn code: -1\n", "could not start"},
      {"0\n/a.so was not loaded.\n/a.so: \x1b[2J\n", "(/a.so was not loaded. /a.so: \\x1b[2J)"},
      {"-1\nNot enabled. Use -XX:+EnableDynamicAgentLoading", "-XX:-EnableDynamicAgentLoading"}};
  for (const auto& [reply, cause] : causes) {
    const Status status = CheckHotSpotLoadReply(reply, 7);
    ASSERT_FALSE(status) << reply;
    EXPECT_NE(status.error().message.find(cause), std::string::npos) << status.error().message;
  }
}

TEST(PerfData, FindsACounterAndEndsOnAnyBytes) {
  const auto entry = [](char name, char value) {
    return "\x18\0\0\0\x14\0\0\0\0\0\0\0\0\0\0\0\x16\0\0\0"s + name + '\0' + value + value;
  };
  const std::string data = "\xca\xfe\xc0\xc0" + std::string(20, '\0') + "\x1c\0\0\0"s +
                           entry('a', '1') + entry('b', '2');
  EXPECT_EQ(base::FindPerfData(data, "b"), "22");
  EXPECT_EQ(base::FindPerfData(data, "c"), "");
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = data.substr(0, 1 + random() % data.size());
    damaged[random() % damaged.size()] = static_cast<char>(random());
    EXPECT_LE(base::FindPerfData(damaged, "b").size(), damaged.size());
  }
}

TEST(HotSpotOptions, FilesThatNameEachOtherAreNotReadWithoutEnd) {
  std::string many;
  for (int i = 0; i < 100; ++i) many += "@again ";
  int reads = 0;
  const HotSpotOptions options =
      ReadHotSpotOptions({"java", "@again"}, {}, [&](const std::string&) {
        ++reads;
        return many;
      });
  EXPECT_EQ(reads, 64);
  EXPECT_EQ(options.unread_file, "again");
}

}  // namespace
}  // namespace hotwick::attach
