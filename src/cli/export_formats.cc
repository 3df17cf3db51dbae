#include "cli/export_formats.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "host/export/chrome.h"
#include "host/export/html.h"
#include "host/export/jfr.h"
#include "host/export/jsonl.h"
#include "host/export/otlp.h"
#include "host/export/pprof.h"
#include "host/export/speedscope.h"
#include "host/export/sqlite.h"

namespace hotwick::cli {
namespace {

using exports::Output;

Status Html(const ExportJob& job, Output& output) {
  exports::WriteHtml(job.recording, {job.filter, job.events, job.sources}, output);
  return {};
}

Status Collapsed(const ExportJob& job, Output& output) {
  analysis::Project(job.main_event, job.recording);
  exports::WriteCollapsed(job.recording, job.roots, output);
  return {};
}

Status Jsonl(const ExportJob& job, Output& output) {
  exports::WriteJsonl(job.recording, output, job.events, job.filter);
  return {};
}

Status Pprof(const ExportJob& job, Output& output) {
  exports::WritePprof(job.recording, job.main_event, output);
  return {};
}

Status CheckJfr(const ExportJob& job) { return exports::CheckJfrEvents(job.events); }

Status Jfr(const ExportJob& job, Output& output) {
  return exports::WriteJfr(job.recording, job.filter, job.events, output);
}

Status Speedscope(const ExportJob& job, Output& output) {
  analysis::Project(job.main_event, job.recording);
  exports::WriteSpeedscope(job.recording, job.main_event, output);
  return {};
}

Status CheckChrome(const ExportJob& job) {
  const auto content = exports::ChooseTraceContent(job.recording, job.events);
  return content ? Status() : content.error();
}

Status Chrome(const ExportJob& job, Output& output) {
  const auto content = exports::ChooseTraceContent(job.recording, job.events);
  if (!content) return content.error();
  if (const auto chart = content->chart) analysis::Project(*chart, job.recording);
  exports::WriteChromeTrace(job.recording, *content, output);
  return {};
}

Status Otlp(const ExportJob& job, Output& output) {
  exports::OtlpOptions options{job.events, job.filter};
  if (const char* name = std::getenv("OTEL_SERVICE_NAME")) options.resource["service.name"] = name;
  const Result<std::string> data = exports::EncodeOtlp(job.recording, options);
  if (!data) return data.error();
  output.Append(*data);
  return {};
}

// SQLite would apply an old database's log to the new one, and so ruin it.
Status CheckSqlite(const ExportJob& job) {
  for (const std::string_view ending : {"-wal", "-journal"}) {
    const std::string log = fmt::format("{}{}", job.path, ending);
    struct stat file {};
    if (job.path == "-" || stat(log.c_str(), &file) != 0 || file.st_size == 0) continue;
    return Fail("{} is in use, or was not closed: close it, remove {}, or choose another -o",
                job.path, log);
  }
  return {};
}

Status Sqlite(const ExportJob& job, Output& output) {
  return exports::WriteSqlite(job.recording, output, job.events, job.filter);
}

}  // namespace

std::span<const ExportFormat> ExportFormats() {
  static const std::vector<ExportFormat> kFormats = {
      {.name = "html", .extensions = {".html", ".htm"}, .holds = Holds::kAllEvents, .write = Html},
      {.name = "collapsed", .extensions = {".collapsed", ".folded"}, .write = Collapsed},
      {.name = "jsonl", .extensions = {".jsonl"}, .holds = Holds::kAllEvents, .write = Jsonl},
      {.name = "pprof",
       .extensions = {".pprof", ".pprof.gz", ".pb.gz"},
       .binary_example = "cpu.pb.gz",
       .holds = Holds::kOneEventOrHeap,
       .has_lines = true,
       .write = Pprof},
      {.name = "jfr",
       .extensions = {".jfr"},
       .binary_example = "profile.jfr",
       .holds = Holds::kAllEvents,
       .has_lines = true,
       .always_lines = true,
       .check = CheckJfr,
       .write = Jfr},
      {.name = "speedscope", .extensions = {".speedscope.json"}, .write = Speedscope},
      {.name = "chrome",
       .extensions = {".trace.json"},
       .holds = Holds::kOneEventAndTimeline,
       .check = CheckChrome,
       .write = Chrome},
      {.name = "otlp",
       .extensions = {".otlp", ".otlp.pb"},
       .binary_example = "profile.otlp",
       .holds = Holds::kAllStacks,
       .has_lines = true,
       .write = Otlp},
      {.name = "sqlite",
       .extensions = {".sqlite", ".db"},
       .binary_example = "profile.db",
       .holds = Holds::kAllEvents,
       .has_lines = true,
       .always_lines = true,
       .check = CheckSqlite,
       .write = Sqlite},
  };
  return kFormats;
}

const ExportFormat* FormatNamed(std::string_view name) {
  for (const ExportFormat& format : ExportFormats()) {
    if (format.name == name) return &format;
  }
  return nullptr;
}

const ExportFormat* FormatOfExtension(std::string_view path) {
  const auto ends_path = [&](std::string_view extension) { return path.ends_with(extension); };
  for (const ExportFormat& format : ExportFormats()) {
    if (std::ranges::any_of(format.extensions, ends_path)) return &format;
  }
  return nullptr;
}

}  // namespace hotwick::cli
