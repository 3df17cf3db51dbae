#include "host/attach/hotspot_protocol.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "host/os/scanning.h"
#include "host/os/text.h"

namespace hotwick::attach {
namespace {

constexpr size_t kMaxArgumentBytes = 1024;
constexpr size_t kMaxQuotedColumns = 300;

std::optional<int> WholeNumber(std::string_view text) {
  int number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string OneLine(std::string_view text) {
  std::string line(text.substr(0, text.find_last_not_of("\n. ") + 1));
  std::ranges::replace(line, '\n', ' ');
  return os::KeepStart(os::TerminalSafe(line), kMaxQuotedColumns);
}

}  // namespace

Result<std::string> HotSpotLoadRequest(const std::string& agent_path, const std::string& options) {
  if (std::max(agent_path.size(), options.size()) > kMaxArgumentBytes) {
    return Fail("a JVM takes paths of at most {} bytes; install hotwick in a shorter one",
                kMaxArgumentBytes);
  }
  // The version, the command, and always three arguments; "true" says that the path is absolute.
  return fmt::format("1{0}load{0}{1}{0}true{0}{2}{0}", '\0', agent_path, options);
}

// The first line is the operation's status. Agent_OnAttach's result follows: bare in JDK 8, and
// labelled later. Anything else is the JVM's own message, which from JDK 21 on comes with status 0.
Status CheckHotSpotLoadReply(std::string_view reply, pid_t pid) {
  if (reply.empty()) {
    return Fail(
        "process {} hung up without an answer; if it still runs, attach with its user and group, "
        "or as root",
        pid);
  }
  if (reply.find("EnableDynamicAgentLoading") != std::string_view::npos) {
    return Fail(
        "process {} runs with -XX:-EnableDynamicAgentLoading; restart it without that option, or "
        "launch it with `hotwick record -- COMMAND`",
        pid);
  }
  constexpr std::string_view kLabel = "return code: ";
  std::string_view rest = reply;
  const bool done = WholeNumber(os::TakeUntil(rest, '\n')) == 0;
  const std::string message = OneLine(rest);
  if (rest.starts_with(kLabel)) rest.remove_prefix(kLabel.size());
  const auto result = done ? WholeNumber(os::TakeUntil(rest, '\n')) : std::nullopt;
  if (result == 0) return {};
  if (result) {
    return Fail(
        "the agent in process {} could not start or reach us; attach as its user, or as root", pid);
  }
  return Fail("process {} could not load the agent{}; it must be able to read and map that file",
              pid, message.empty() ? "" : " (" + message + ")");
}

}  // namespace hotwick::attach
