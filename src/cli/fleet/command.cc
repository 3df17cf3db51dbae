#include "cli/fleet/command.h"

#include <algorithm>

#include "cli/fleet/database_options.h"
#include "cli/units.h"
#include "host/os/text.h"
#include "host/push/clickhouse/schema.h"

namespace hotwick::cli {
namespace {

namespace clickhouse = push::clickhouse;

class InitCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"fleet init",
            "Make the tables in ClickHouse, or change how long they keep rows",
            {"hotwick fleet init --url http://clickhouse:8123 --retention 14d",
             "hotwick fleet init --url http://ch1:8123 --url http://ch2:8123 --cluster profiles"}};
  }

  void Declare(Options& options) override {
    database_.Declare(options, "; repeat it for each server of a cluster");
    options.AddText("--cluster", cluster_, "NAME",
                    "Shard the tables over this cluster of remote_servers");
    options.AddDuration("--retention", retention_, "How long to keep rows, in days (default: 30d)");
    options.AddFlag("--json", json_, "Print one JSON object");
  }

  int Run() override {
    if (const Status usage = Check(); !usage) return ReportUsage(usage.error().message);
    std::optional<uint32_t> days;
    if (retention_) days = std::chrono::floor<std::chrono::days>(*retention_).count();
    bool expires = true;
    for (const push::Endpoint& endpoint : database_.Endpoints()) {
      clickhouse::Database database(endpoint, database_.name());
      const Result<bool> has_ttl = clickhouse::CreateSchema(database, cluster_, days);
      if (!has_ttl) return ReportFailure(has_ttl.error());
      expires = expires && *has_ttl;
    }
    clickhouse::Database first(database_.Endpoints().front(), database_.name());
    if (const Status ready = clickhouse::CheckShards(first); !ready)
      return ReportFailure(ready.error());
    const Result<clickhouse::Setup> setup = clickhouse::ReadSetup(first);
    if (!setup) return ReportFailure(setup.error());
    if (json_) {
      return PrintResult(fmt::format(
          "{{\"database\":{},\"schema\":{},\"retention_days\":{},\"expires_by_itself\":{}}}\n",
          os::JsonString(first.name()), setup->version, setup->retention_days, expires));
    }
    return PrintResult(fmt::format("The database {} is ready, and keeps {}.\n{}", first.name(),
                                   analysis::Many(setup->retention_days, "day", "days"),
                                   expires ? ""
                                           : "This ClickHouse is too old to delete by itself: run "
                                             "`hotwick fleet expire` daily.\n"));
  }

 private:
  Status Check() const {
    constexpr std::chrono::days kDay{1};
    if (retention_ &&
        (*retention_ < kDay || *retention_ > 3650 * kDay || (*retention_ % kDay).count() != 0)) {
      return Fail("--retention must be whole days, from 1d to 3650d");
    }
    if (cluster_.empty() && database_.Endpoints().size() > 1) {
      return Fail("several servers make a cluster: name it with --cluster");
    }
    if (const Status named = clickhouse::CheckName(cluster_); !cluster_.empty() && !named) {
      return Fail("--cluster: {}", named.error().message);
    }
    return database_.Check();
  }

  DatabaseOptions database_;
  std::string cluster_;
  std::optional<std::chrono::nanoseconds> retention_;
  bool json_ = false;
};

class ExpireCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"fleet expire",
            "Delete what is past the retention, where ClickHouse is older than 20",
            {"hotwick fleet expire --url http://ch1:8123 --url http://ch2:8123"}};
  }

  void Declare(Options& options) override {
    database_.Declare(options, "; repeat it for each server of a cluster");
    options.AddFlag("--json", json_, "Print one JSON object for each server");
  }

  int Run() override {
    if (const Status usage = database_.Check(); !usage) return ReportUsage(usage.error().message);
    int exit_code = kExitDone;
    std::string text;
    for (const push::Endpoint& endpoint : database_.Endpoints()) {
      clickhouse::Database database(endpoint, database_.name());
      const Result<size_t> days = clickhouse::Expire(database);
      if (!days) {
        exit_code = ReportFailure(days.error());
      } else if (json_) {
        text += fmt::format("{{\"url\":{},\"deleted_days\":{}}}\n", os::JsonString(endpoint.url),
                            *days);
      } else {
        text += fmt::format("{}: deleted {}\n", os::TerminalSafe(endpoint.url),
                            analysis::Many(*days, "day", "days"));
      }
    }
    return std::max(PrintResult(text), exit_code);
  }

 private:
  DatabaseOptions database_;
  bool json_ = false;
};

class FleetCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"fleet",
            "Ask ClickHouse what the daemons of many hosts have recorded",
            {"hotwick fleet report --url http://clickhouse:8123 --service shop --from -1h"}};
  }
  void Declare(Options& /*options*/) override {}
  int Run() override { return kExitUsage; }

  std::vector<std::unique_ptr<Command>> MakeSubcommands() const override {
    std::vector<std::unique_ptr<Command>> commands;
    commands.push_back(std::make_unique<InitCommand>());
    commands.push_back(MakeReportCommand(Source::kFleet));
    commands.push_back(MakeExportCommand(Source::kFleet));
    commands.push_back(MakeDiffCommand(Source::kFleet));
    commands.push_back(std::make_unique<ExpireCommand>());
    return commands;
  }
};

}  // namespace

std::unique_ptr<Command> MakeFleetCommand() { return std::make_unique<FleetCommand>(); }

}  // namespace hotwick::cli
