#include "cli/export_formats.h"

#include <algorithm>

#include "host/export/chrome.h"
#include "host/export/html.h"
#include "host/export/jfr.h"
#include "host/export/jsonl.h"
#include "host/export/pprof.h"
#include "host/export/speedscope.h"
#include "host/export/thread_samples.h"
#include "host/recording/untimed.h"

namespace hotwick::cli {
namespace {

using exports::Output;

Status Html(const ExportJob& job, Output& output) {
  exports::WriteHtml(job.recording, job.filter, output, job.events);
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
  if (recording::HasTimes(job.recording) &&
      exports::NsPerWeight(job.recording, job.main_event) != 0) {
    return {};
  }
  return Fail("chrome draws times, and these samples have none: use -f speedscope");
}

Status Chrome(const ExportJob& job, Output& output) {
  analysis::Project(job.main_event, job.recording);
  exports::WriteChromeTrace(job.recording, job.main_event, output);
  return {};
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
      {.name = "chrome", .extensions = {".trace.json"}, .check = CheckChrome, .write = Chrome},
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
