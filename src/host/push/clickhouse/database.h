#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "host/os/result.h"
#include "host/push/clickhouse/row_binary.h"
#include "host/push/http.h"

namespace hotwick::push::clickhouse {

// Only a name that passes this stands in SQL as it is.
Status CheckName(std::string_view name);

// An expression whose value is exactly these bytes. It holds none of them, so they stay data.
std::string Text(std::string_view bytes);

// One database, through a server's HTTP interface.
class Database {
 public:
  // `name` has passed CheckName.
  Database(const Endpoint& endpoint, std::string name, const std::atomic<bool>* abort = nullptr)
      : http_(endpoint, abort), name_(std::move(name)) {}

  // The error's number is ENOENT if the database or a table does not exist.
  Status Execute(const std::string& sql);
  Status Select(const std::string& sql, const std::function<void(RowReader&)>& read_row);
  // It returns once every shard has its rows.
  Status Insert(std::string_view table, std::string_view columns, const RowWriter& rows);

  std::string Table(std::string_view table) const { return fmt::format("`{}`.{}", name_, table); }
  const std::string& name() const { return name_; }
  const std::string& url() const { return http_.url(); }

 private:
  Result<std::string> Post(Request request);

  HttpClient http_;
  std::string name_;
};

}  // namespace hotwick::push::clickhouse
