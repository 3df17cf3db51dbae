#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/export/output.h"
#include "host/os/file.h"
#include "host/os/result.h"

struct sqlite3;
struct sqlite3_stmt;

namespace hotwick::exports {

// A new SQLite database, in a temporary file that has no name. After a failure it does nothing,
// and CopyTo tells.
class Database {
 public:
  // The values of one INSERT. They are always bound, so no text is ever read as SQL.
  class Row {
   public:
    // One over 2^63 wraps around, as SQLite's integers have a sign.
    template <std::integral Integer>
    void Add(Integer value) {
      AddInteger(static_cast<int64_t>(value));
    }
    void Add(double value);
    // As os::TerminalSafe spells it, since SQLite's shell prints text raw. An empty one is NULL.
    void Add(std::string_view text);
    void Add(std::nullopt_t /*null*/) { ++column_; }
    template <typename Value>
    void Add(const std::optional<Value>& value) {
      value ? Add(*value) : Add(std::nullopt);
    }

    // Adds the last values. Columns that are left over are NULL. The next row may then begin.
    template <typename... Values>
    void Insert(const Values&... values) {
      (Add(values), ...);
      Step();
    }

   private:
    friend class Database;
    Row(Database& database, sqlite3_stmt* statement) : database_(database), statement_(statement) {}

    void AddInteger(int64_t value);
    void Step();

    Database& database_;
    sqlite3_stmt* statement_;
    int column_ = 0;
  };

  Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  void Execute(const std::string& sql);
  // `table` is one that Execute has made.
  Row Into(std::string_view table);

  Status CopyTo(Output& output);

 private:
  void Check(int code);
  sqlite3_stmt* Prepare(const std::string& sql);

  std::string folder_;
  os::Fd file_;
  sqlite3* handle_ = nullptr;
  std::vector<sqlite3_stmt*> statements_;
  Status status_;
};

}  // namespace hotwick::exports
