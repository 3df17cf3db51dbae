#include "host/push/clickhouse/database.h"

#include <algorithm>
#include <cctype>

#include "host/export/gzip.h"
#include "host/os/digits.h"

namespace hotwick::push::clickhouse {

Status CheckName(std::string_view name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (!name.empty() && name.size() <= 64 && std::ranges::all_of(name, is_plain)) return {};
  return Fail("'{}' is not a name of up to 64 letters, digits, _ and -", name);
}

std::string Text(std::string_view bytes) { return fmt::format("unhex('{}')", os::Hex(bytes)); }

Result<std::string> Database::Post(Request request) {
  request.headers.emplace_back("Content-Type: application/octet-stream");
  Result<Reply> reply = http_.Post(request);
  if (!reply) return reply.error();
  if (reply->succeeded()) return std::move(reply->body);
  // UNKNOWN_TABLE and UNKNOWN_DATABASE.
  const auto has_code = [&](std::string_view code) {
    return reply->body.starts_with(fmt::format("Code: {},", code)) ||
           reply->body.starts_with(fmt::format("Code: {}.", code));
  };
  return Error{reply->complaint, has_code("60") || has_code("81") ? ENOENT : 0};
}

Status Database::Execute(const std::string& sql) {
  const auto reply = Post({.path = "/", .body = sql, .patience = std::chrono::minutes(10)});
  return reply ? Status{} : reply.error();
}

Status Database::Select(const std::string& sql, const std::function<void(RowReader&)>& read_row) {
  // Otherwise a query that fails half-way has answered 200 already.
  const auto reply = Post({.path = "/?wait_end_of_query=1",
                           .body = sql + " FORMAT RowBinary",
                           .most_reply_bytes = size_t{1} << 30,
                           .patience = std::chrono::minutes(5)});
  if (!reply) return reply.error();
  try {
    for (RowReader rows(*reply); !rows.done();) read_row(rows);
  } catch (const protozero::exception&) {
    return Fail("{} did not answer as ClickHouse does: give the URL of its HTTP port", url());
  }
  return {};
}

Status Database::Insert(std::string_view table, std::string_view columns, const RowWriter& rows) {
  if (rows.bytes().empty()) return {};
  const std::string sql =
      fmt::format("INSERT INTO {} ({}) FORMAT RowBinary", Table(table), columns);
  const auto reply = Post({.path = "/?insert_distributed_sync=1&query=" + PercentEncoded(sql),
                           .body = exports::Gzipped(rows.bytes()),
                           .headers = {"Content-Encoding: gzip"}});
  return reply ? Status{} : reply.error();
}

}  // namespace hotwick::push::clickhouse
