#include "cli/daemon/config_file.h"

#include <algorithm>
#include <filesystem>

#include "cli/daemon/toml_section.h"
#include "cli/events.h"
#include "host/daemon/labels.h"
#include "host/daemon/status_server.h"
#include "host/push/clickhouse/database.h"
#include "host/recording/process_labels.h"

namespace hotwick::cli {
namespace {

using analysis::Event;
using push::BackendKind;
using Keys = TomlSection::Keys;

template <typename T>
Status StatusOf(const Result<T>& result) {
  return result ? Status{} : result.error();
}

// What a rule takes from the top of the file, unless it has its own.
struct Sampling {
  void Read(const TomlSection& section) {
    section.TakeList("events", events);
    const Result<Events> parsed = ParseEvents(events);
    const auto is_endless = [](Event event) {
      return event != Event::kLive && event <= Event::kRuntime;
    };
    if (!parsed || parsed->all || !std::ranges::all_of(parsed->named, is_endless)) {
      section.Require("events", Fail("choose among cpu, wall, alloc, locks, exceptions and "
                                     "runtime; for live objects, run `hotwick leaks`"));
    }
    section.TakeDuration("interval", interval, "1ms", "10s");
    section.TakeSize("alloc_interval", alloc_interval, "1k", "1GB");
  }

  recorder::Settings Settings() const {
    const Events parsed = *ParseEvents(events);
    return {.tool_version = HOTWICK_VERSION,
            .cpu = parsed.has(Event::kCpu),
            .heap = {.interval_bytes = parsed.has(Event::kAlloc) ? alloc_interval : 0},
            .groups = parsed.Groups(),
            .lenient = true,
            .interval = interval,
            .budgeted = true};
  }

  std::string events = "cpu";
  std::chrono::nanoseconds interval = std::chrono::milliseconds(50);
  uint64_t alloc_interval = uint64_t{16} << 20;
};

recording::LabelSet ReadLabels(const TomlSection& section) {
  recording::LabelSet written;
  section.Take("labels", written);
  recording::LabelSet labels;
  for (const auto& [key, value] : written)
    labels[std::string(recording::LabelOfAttribute(key))] = value;
  if (section.has("service")) section.Take("service", labels[recording::kServiceLabel]);
  const auto fits = [](const std::string& text) {
    return !text.empty() && text.size() <= daemon::kMostLabelBytes;
  };
  for (const auto& [key, value] : labels) {
    if (fits(key) && fits(value) && labels.size() <= daemon::kMostLabels / 2) continue;
    section.Require(
        key == recording::kServiceLabel && section.has("service") ? "service" : "labels",
        Fail("there may be {} labels, with keys and values of 1 to {} bytes",
             daemon::kMostLabels / 2, daemon::kMostLabelBytes));
  }
  return labels;
}

daemon::Rule ReadRule(const TomlSection& section, Sampling sampling) {
  daemon::Rule rule;
  section.Take("command", rule.command);
  section.Take("cgroup", rule.cgroup);
  section.Take("user", rule.user);
  section.Take("runtime", rule.runtime);
  if (!rule.runtime.empty() && rule.runtime != "hotspot" && rule.runtime != "coreclr") {
    section.Require("runtime", Fail(R"(it is "hotspot" or "coreclr")"));
  }
  section.Take("environment", rule.environment);
  section.Take("ignore", rule.ignore);
  rule.labels = ReadLabels(section);
  sampling.Read(section);
  rule.settings = sampling.Settings();
  return rule;
}

class ConfigReader {
 public:
  explicit ConfigReader(const std::string& path)
      : folder_(std::filesystem::path(path).parent_path()) {}

  daemon::Config Read(std::string_view text, const std::vector<std::string>& commands) const {
    const TomlSection top =
        TomlSection::Parse(text, {"folder", "max_size", "max_age", "segment", "min_age",
                                  "max_targets", "listen", "events", "interval", "alloc_interval",
                                  "labels", "rule", "clickhouse", "pyroscope", "otlp"});
    daemon::Config config;
    TakePath(top, "folder", config.folder);
    top.TakeSize("max_size", config.caps.bytes, "16k", "1024GB");
    std::chrono::nanoseconds max_age = std::chrono::milliseconds(config.caps.age_ms);
    top.TakeDuration("max_age", max_age, "1s", "3650d");
    config.caps.age_ms = std::chrono::floor<std::chrono::milliseconds>(max_age).count();
    top.TakeDuration("segment", config.segment, "1s", "10m");
    top.TakeDuration("min_age", config.min_age, "0s", "1d");
    top.TakeNumber("max_targets", config.max_targets, 1, 1024);
    top.Take("listen", config.listen, true);
    if (config.listen == "none") config.listen.clear();
    if (!config.listen.empty())
      top.Require("listen", StatusOf(daemon::Address::Parse(config.listen)));
    config.labels = ReadLabels(top);
    Sampling sampling;
    sampling.Read(top);
    for (const TomlSection& rule :
         top.Tables("rule", {"command", "user", "cgroup", "runtime", "environment", "ignore",
                             "service", "labels", "events", "interval", "alloc_interval"})) {
      config.rules.push_back(ReadRule(rule, sampling));
    }
    if (!commands.empty()) config.rules.clear();
    for (const std::string& command : commands)
      config.rules.push_back({.command = command, .settings = sampling.Settings()});
    for (const BackendKind kind :
         {BackendKind::kClickHouse, BackendKind::kPyroscope, BackendKind::kOtlp}) {
      if (auto backend = ReadBackend(top, kind)) config.backends.push_back(std::move(*backend));
    }
    return config;
  }

 private:
  void TakePath(const TomlSection& section, std::string_view key, std::string& path) const {
    section.Take(key, path);
    if (!path.empty()) path = folder_ / path;
  }

  push::Secret ReadSecret(const TomlSection& section, const std::string& name) const {
    push::Secret secret;
    TakePath(section, name + "_file", secret.file);
    section.Take(name + "_env", secret.variable);
    if (!secret.file.empty() && !secret.variable.empty())
      section.Require(name + "_env", Fail("there is a {}_file too", name));
    section.Require(name + (secret.file.empty() ? "_env" : "_file"), StatusOf(secret.Read()));
    return secret;
  }

  push::Endpoint ReadEndpoint(const TomlSection& section) const {
    push::Endpoint endpoint;
    section.Take("url", endpoint.url);
    section.Require("url", endpoint.url.empty() ? Fail("this back end needs one")
                                                : push::CheckUrl(endpoint.url));
    section.Take("user", endpoint.user);
    section.Take("tenant", endpoint.tenant);
    section.Require("tenant", push::CheckHeaderValue(endpoint.tenant));
    endpoint.password = ReadSecret(section, "password");
    endpoint.token = ReadSecret(section, "token");
    if (endpoint.password.given() && endpoint.user.empty())
      section.Require("user", Fail("a password needs one"));
    if (endpoint.token.given() && !endpoint.user.empty())
      section.Require("user", Fail("give a user or a token, not both"));
    TakePath(section, "ca_file", endpoint.ca_file);
    section.Require("ca_file", endpoint.CheckFiles());
    return endpoint;
  }

  std::optional<push::BackendSettings> ReadBackend(const TomlSection& top, BackendKind kind) const {
    push::BackendSettings backend{kind};
    Keys keys{"url",        "user",      "password_file", "password_env",
              "token_file", "token_env", "ca_file",       "spool_size"};
    if (kind == BackendKind::kClickHouse) {
      keys.emplace_back("database");
    } else {
      keys.insert(keys.end(), {"tenant", "max_age"});
    }
    const std::optional<TomlSection> section = top.Table(backend.name(), keys);
    if (!section) return std::nullopt;
    backend.endpoint = ReadEndpoint(*section);
    section->TakeSize("spool_size", backend.spool_bytes, "16k", "1024GB");
    section->Take("database", backend.database);
    section->Require("database", push::clickhouse::CheckName(backend.database));
    if (kind == BackendKind::kPyroscope) backend.max_age = std::chrono::hours(1);
    section->TakeDuration("max_age", backend.max_age, "0s", "3650d");
    return backend;
  }

  std::filesystem::path folder_;
};

}  // namespace

Result<daemon::Config> ParseConfig(std::string_view text, const std::string& path,
                                   const std::vector<std::string>& commands) {
  try {
    daemon::Config config = ConfigReader(path).Read(text, commands);
    if (!std::ranges::all_of(config.rules, &daemon::Rule::ignore)) return config;
    return Fail(
        "{}: no rule records anything: add a [[rule]]; one without conditions matches every "
        "process",
        path);
  } catch (const TomlProblem& problem) {
    return Fail("{}, line {}: {}", path, problem.line, problem.message);
  }
}

}  // namespace hotwick::cli
