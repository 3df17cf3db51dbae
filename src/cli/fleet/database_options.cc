#include "cli/fleet/database_options.h"

#include <cstdlib>

#include "host/push/clickhouse/database.h"

namespace hotwick::cli {
namespace {

constexpr const char* kUrlVariable = "HOTWICK_CLICKHOUSE_URL";
constexpr const char* kUserVariable = "HOTWICK_CLICKHOUSE_USER";
constexpr const char* kPasswordVariable = "HOTWICK_CLICKHOUSE_PASSWORD";

std::string ValueOf(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace

void DatabaseOptions::Declare(Options& options, const std::string& more_on_url) {
  options.AddTexts(
      "--url", urls_, "URL",
      fmt::format("ClickHouse's HTTP port (default: ${}){}", kUrlVariable, more_on_url));
  options.AddText("--database", name_, "NAME", "The database (default: hotwick)");
  options.AddText("--user", shared_.user, "NAME",
                  fmt::format("Its user (default: ${})", kUserVariable));
  options.AddText(
      "--password-file", shared_.password.file, "FILE",
      fmt::format("Has that user's password (default: it is in ${})", kPasswordVariable));
  options.AddText("--ca-file", shared_.ca_file, "FILE",
                  "The authorities to trust for https, and not the system's");
}

std::vector<push::Endpoint> DatabaseOptions::Endpoints() const {
  push::Endpoint shared = shared_;
  if (shared.user.empty()) shared.user = ValueOf(kUserVariable);
  if (!shared.password.given() && !ValueOf(kPasswordVariable).empty())
    shared.password.variable = kPasswordVariable;
  if (shared.user.empty() && shared.password.given()) shared.user = "default";
  std::vector<push::Endpoint> endpoints;
  for (const std::string& url : urls_.empty() ? std::vector{ValueOf(kUrlVariable)} : urls_) {
    endpoints.emplace_back(shared).url = url;
  }
  return endpoints;
}

Status DatabaseOptions::Check() const {
  if (urls_.empty() && ValueOf(kUrlVariable).empty()) {
    return Fail("name the server with --url or {}, as in http://localhost:8123", kUrlVariable);
  }
  for (const push::Endpoint& endpoint : Endpoints()) {
    if (const Status good = push::CheckUrl(endpoint.url); !good)
      return Fail("--url: {}", good.error().message);
    if (Status readable = endpoint.CheckFiles(); !readable) return readable;
  }
  const Status named = push::clickhouse::CheckName(name_);
  return named ? named : Fail("--database: {}", named.error().message);
}

}  // namespace hotwick::cli
