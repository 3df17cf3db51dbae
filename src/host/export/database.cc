#include "host/export/database.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cstdlib>

#include "host/os/text.h"

namespace hotwick::exports {
namespace {

constexpr size_t kChunkSize = size_t{256} << 10;

std::string TemporaryFolder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

Error CannotBuild(std::string_view folder, std::string_view cause) {
  return Fail("cannot build the database in {}: {}; set TMPDIR to another folder", folder, cause);
}

}  // namespace

Database::Database() : folder_(TemporaryFolder()) {
  std::string path = folder_ + "/hotwick-XXXXXX";
  file_ = os::Fd(mkostemp(path.data(), O_CLOEXEC));
  if (!file_) {
    status_ = CannotBuild(folder_, std::generic_category().message(errno));
    return;
  }
  Check(sqlite3_open_v2(path.c_str(), &handle_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        nullptr));
  // Without a journal SQLite needs the name no longer, and a kill leaves nothing behind.
  Execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
  unlink(path.c_str());
}

Database::~Database() {
  for (sqlite3_stmt* statement : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

void Database::Execute(const std::string& sql) {
  if (status_) Check(sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr));
}

Database::Row Database::Into(std::string_view table) {
  std::string marks = "?";
  const int columns = sqlite3_column_count(Prepare(fmt::format("SELECT * FROM {}", table)));
  for (int column = 1; column < columns; ++column) marks += ",?";
  return {*this, Prepare(fmt::format("INSERT INTO {} VALUES ({})", table, marks))};
}

Status Database::CopyTo(Output& output) {
  Execute("COMMIT");
  if (!status_) return status_;
  std::string chunk(kChunkSize, '\0');
  while (!output.failed()) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(file_.get(), chunk.data(), chunk.size()));
    if (size < 0) return FailErrno("cannot read the database back from {}", folder_);
    if (size == 0) break;
    output.Append({chunk.data(), static_cast<size_t>(size)});
  }
  return {};
}

void Database::Check(int code) {
  if (code == SQLITE_OK || code == SQLITE_DONE || !status_) return;
  status_ = CannotBuild(folder_, sqlite3_errmsg(handle_));
}

sqlite3_stmt* Database::Prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  if (status_) Check(sqlite3_prepare_v2(handle_, sql.c_str(), -1, &statement, nullptr));
  return statements_.emplace_back(statement);
}

void Database::Row::AddInteger(int64_t value) {
  if (database_.status_) database_.Check(sqlite3_bind_int64(statement_, ++column_, value));
}

void Database::Row::Add(double value) {
  if (database_.status_) database_.Check(sqlite3_bind_double(statement_, ++column_, value));
}

void Database::Row::Add(std::string_view text) {
  if (text.empty() || !database_.status_) return Add(std::nullopt);
  const std::string safe = os::TerminalSafe(text);
  database_.Check(sqlite3_bind_text64(statement_, ++column_, safe.data(), safe.size(),
                                      SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Database::Row::Step() {
  column_ = 0;
  if (!database_.status_) return;
  database_.Check(sqlite3_step(statement_));
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

}  // namespace hotwick::exports
