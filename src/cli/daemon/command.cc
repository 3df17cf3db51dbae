#include "cli/daemon/command.h"

#include <unistd.h>

#include "base/clock.h"
#include "cli/daemon/config_file.h"
#include "cli/views/json_parts.h"
#include "host/daemon/daemon.h"
#include "host/daemon/finder.h"
#include "host/daemon/status_server.h"
#include "host/os/child.h"
#include "host/os/file.h"
#include "host/os/text.h"

namespace hotwick::cli {
namespace {

constexpr const char* kUsualConfig = "/etc/hotwick/daemon.toml";
constexpr size_t kMostConfigBytes = size_t{1} << 20;

// Empty if there is no home.
std::string UsualFolder() {
  if (geteuid() == 0) return "/var/lib/hotwick";
  os::Environment environment = os::OwnEnvironment();
  if (!environment["XDG_STATE_HOME"].empty()) return environment["XDG_STATE_HOME"] + "/hotwick";
  return environment["HOME"].empty() ? "" : environment["HOME"] + "/.local/state/hotwick";
}

std::string SpellMatch(const daemon::Match& match) {
  return fmt::format(R"({{"pid":{},"runtime":"{}","labels":{}}})", match.target.pid,
                     RuntimeName(match.target.runtime), SpellLabelSet(match.labels));
}

class DaemonCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"daemon",
            "Record this host's services all the time, to a folder and to back ends",
            {"hotwick daemon --config /etc/hotwick/daemon.toml",
             "hotwick daemon --config daemon.toml --check",
             "hotwick daemon --only '*shop.jar*' --folder profiles"}};
  }

  void Declare(Options& options) override {
    options.AddText("-c,--config", path_, "FILE",
                    fmt::format("A TOML file (default, without --only: {})", kUsualConfig));
    options.AddTexts(
        "--only", globs_, "GLOB",
        "Record the processes whose command matches, and leave out the file's rules (repeatable)");
    options.AddText("--folder", folder_, "DIR", "Where recordings and spools are kept");
    options.AddText("--listen", listen_, "ADDRESS",
                    "Of /metrics and /healthz, or none (default: 127.0.0.1:9747)");
    options.AddFlag("--check", check_, "Check the file, list what would be recorded now, and end");
    options.AddFlag("--json", json_, "With --check, print one JSON object");
  }

  int Run() override {
    if (json_ && !check_) return ReportUsage("--json is for --check");
    if (path_.empty() && globs_.empty()) {
      if (access(kUsualConfig, F_OK) != 0) {
        return ReportUsage(fmt::format(
            "say what to record, with --config FILE or --only GLOB; there is no {}", kUsualConfig));
      }
      path_ = kUsualConfig;
    }
    const Result<std::string> text =
        path_.empty() ? std::string() : os::ReadFile(path_, kMostConfigBytes);
    if (!text) return ReportFailure(text.error());
    Result<daemon::Config> config = ParseConfig(*text, path_, globs_);
    if (!config) return ReportUsage(config.error().message);
    if (const Status usage = Override(*config); !usage) return ReportUsage(usage.error().message);
    const daemon::Tell tell = [](const std::string& line) { Tell(line); };
    if (check_) return ListMatches(*config, tell);
    const Status ran = daemon::RunDaemon(*config, tell);
    return ran ? kExitDone : ReportFailure(ran.error());
  }

 private:
  Status Override(daemon::Config& config) const {
    if (!folder_.empty()) config.folder = folder_;
    if (config.folder.empty()) config.folder = UsualFolder();
    if (config.folder.empty()) return Fail("there is no $HOME: choose a folder with --folder");
    if (listen_.empty()) return {};
    config.listen = listen_ == "none" ? "" : listen_;
    const auto address = daemon::Address::Parse(listen_);
    return address || config.listen.empty() ? Status{}
                                            : Fail("--listen: {}", address.error().message);
  }

  int ListMatches(daemon::Config config, const daemon::Tell& tell) const {
    config.min_age = {};
    const std::vector<daemon::Match> matches =
        daemon::Finder(config, tell).Scan(base::MonotonicNs());
    if (json_) {
      return PrintResult(fmt::format("{{\"folder\":{},\"targets\":[{}]}}\n",
                                     os::JsonString(config.folder), Join(matches, SpellMatch)));
    }
    std::string text =
        fmt::format("The settings are good. {}\n",
                    matches.empty() ? "No process matches them now." : "They would record:");
    for (const daemon::Match& match : matches) {
      text += fmt::format("{:>8}  {}", match.target.pid, RuntimeName(match.target.runtime));
      for (const auto& [key, value] : match.labels)
        text += os::TerminalSafe(fmt::format("  {}={}", key, value));
      text += '\n';
    }
    return PrintResult(text);
  }

  std::string path_;
  std::vector<std::string> globs_;
  std::string folder_;
  std::string listen_;
  bool check_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeDaemonCommand() { return std::make_unique<DaemonCommand>(); }

}  // namespace hotwick::cli
