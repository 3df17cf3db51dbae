#include "cli/agent_options.h"

#include <algorithm>
#include <array>

#include "host/os/trim.h"

namespace hotwick::cli {
namespace {

constexpr std::string_view kOutput = "--output=";
// A restart must not replace the recording of a crash, and in a container the pid repeats.
constexpr std::string_view kUsualName = "hotwick-%p-%t.wick";

bool StartsWithName(std::string_view text) {
  const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-");
  return end != std::string_view::npos && text[end] == '=' && text.find_first_not_of('-') < end;
}

Result<std::string> Expand(std::string_view name, pid_t pid, time_t start) {
  std::tm parts{};
  std::array<char, 32> time{};
  std::strftime(time.data(), time.size(), "%Y%m%d-%H%M%S", gmtime_r(&start, &parts));
  std::string expanded;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name[at] != '%') {
      expanded += name[at];
      continue;
    }
    const std::string_view letter = name.substr(++at, 1);
    if (letter != "p" && letter != "t" && letter != "%") {
      return Fail("output has %{}, which is not one of %p, %t and %%", letter);
    }
    expanded += letter == "p" ? std::to_string(pid) : letter == "t" ? time.data() : "%";
  }
  return expanded;
}

}  // namespace

Result<std::vector<std::string>> WordsOfAgentOptions(std::string_view options, pid_t pid,
                                                     time_t start) {
  std::vector<std::string> words;
  for (size_t at = 0, end = 0; at < options.size(); at = end + 1) {
    end = std::min(options.find(',', at), options.size());
    const std::string_view piece = options.substr(at, end - at);
    const std::string_view trimmed = os::Trim(piece);
    if (StartsWithName(trimmed)) {
      words.push_back(fmt::format("--{}", trimmed.substr(trimmed.find_first_not_of('-'))));
    } else if (!trimmed.empty() && words.empty()) {
      return Fail("the agent's options are NAME=VALUE,..., as in event=cpu,output=a.wick, not '{}'",
                  piece);
    } else if (!trimmed.empty()) {
      words.back() += fmt::format(",{}", trimmed);
    }
  }
  // Nobody may be waiting for this recording, so it must not fill a disk.
  if (options.empty()) words.emplace_back("--duration=1h");
  const auto is_output = [](const std::string& word) { return word.starts_with(kOutput); };
  if (std::ranges::none_of(words, is_output))
    words.push_back(fmt::format("{}{}", kOutput, kUsualName));
  for (std::string& word : words) {
    if (word.find('=') + 1 == word.size()) return Fail("{} needs a value", word.substr(2));
    if (!is_output(word)) continue;
    auto expanded = Expand(word, pid, start);
    if (!expanded) return expanded.error();
    word = std::move(*expanded);
  }
  return words;
}

}  // namespace hotwick::cli
