#include "cli/daemon/config_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace hotwick::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(ConfigFile, GivesRulesTheDefaultsOfItsTop) {
  const auto config = ParseConfig(
      "\xef\xbb\xbf"
      "folder = 'here'\r\ninterval = '20ms'\r\n[[rule]]\r\nevents = ['cpu', 'locks']\r\n"
      "[[rule]]\r\ninterval = '1s'\r\nlabels.service.version = '2'",
      "/etc/a.toml");
  ASSERT_TRUE(config) << config.error().message;
  EXPECT_EQ(config->folder, "/etc/here");
  EXPECT_EQ(config->rules.at(0).settings.interval, std::chrono::milliseconds(20));
  EXPECT_TRUE(config->rules.at(0).settings.groups.has(wire::EventGroup::kLocks));
  EXPECT_EQ(config->rules.at(1).settings.interval, std::chrono::seconds(1));
  EXPECT_EQ(config->rules.at(1).labels, (recording::LabelSet{{"version", "2"}}));
}

TEST(ConfigFile, NamesTheLineOfEachMistake) {
  const std::string otlp = "[otlp]\nurl = 'http://a'\n";
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"\n\nfoldr = 'a'\naaa = 1", "line 3: unknown key 'foldr'"},
      {"\nsegment = 60", "line 2: segment must be a duration"},
      {"\nmax_size = '1k'", "line 2: max_size must be a size from"},
      {"\nmax_targets = 0", "line 2: max_targets must be"},
      {"\nlisten = 'example:99999'", "line 2: listen"},
      {"\nevents = 'live'", "line 2: events"},
      {"\nfolder = 'a", "line 2: "},
      {"folder = 'a'\nfolder = 'b'", "line 2: "},
      {"\n[rule]", "line 2: rule must be written as [[rule]]"},
      {"[[rule]]\ncommand = ''", "line 2: command"},
      {"[[rule]]\nruntime = 'mono'", "line 2: runtime"},
      {"[labels]\nversion = 2", "line 2: version must be a text"},
      {"\n[otlp]", "line 2: url"},
      {"[otlp]\nurl = 'http://me:hunter2@a'", "line 2: url"},
      {otlp + "password = 'hunter2'", "line 3: unknown key 'password' in [otlp]"},
      {otlp + "token_file = '/no/such'", "line 3: token_file"},
      {otlp + "token_env = 'NO_SUCH_VARIABLE'", "line 3: token_env"},
      {otlp + "tenant = \"a\\nb\"", "line 3: tenant"},
      {"[clickhouse]\nurl = 'http://a'\ndatabase = 'a`b'", "line 3: database"},
      {"\n[a" + std::string(9999, '.') + "]", "line 2: a line may have"},
      {"\xff\xfe", "UTF-16"},
      {"[[rule]]\nignore = true", "no rule records anything"}};
  for (const auto& [text, message] : mistakes) {
    const auto config = ParseConfig(text, "a.toml");
    ASSERT_FALSE(config) << text;
    EXPECT_THAT(config.error().message, HasSubstr(message));
    EXPECT_THAT(config.error().message, Not(HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace hotwick::cli
