#include "cli/record_target.h"

#include "cli/units.h"
#include "host/recorder/jobs/attach_job.h"
#include "host/recorder/jobs/launch_job.h"

namespace hotwick::cli {
namespace {

int Conclude(const RecordJob& job, const Status& recorded, std::string& result) {
  if (!recorded) return ReportFailure(recorded.error());
  if (const Status page = job.paths.WritePage(); !page) return ReportFailure(page.error());
  Result<std::string> concluded = job.conclude();
  if (!concluded) return ReportFailure(concluded.error());
  result = std::move(*concluded);
  return kExitDone;
}

}  // namespace

void RecordTarget::DeclareOnly(Options& options) {
  options.AddText("--only", only_, "GLOB",
                  "Below a launched command, record only the processes whose command matches");
}

void RecordTarget::DeclareCommand(Options& options) {
  options.AddCommandLine(command_, "The command to launch");
}

Status RecordTarget::Check(std::string_view name) const {
  if (running_.count() + (command_.empty() ? 0 : 1) != 1) {
    return Fail("{} needs one target: -- COMMAND, --pid N or --name TEXT", name);
  }
  if (!only_.empty() && command_.empty()) {
    return Fail("--only chooses among the processes of a launched command");
  }
  return {};
}

int RecordTarget::Record(RecordJob job) const {
  job.settings.only = only_;
  return command_.empty() ? Attach(job) : Launch(job);
}

int RecordTarget::Attach(const RecordJob& job) const {
  const auto target = running_.Find();
  if (!target) return ReportFailure(target.error());
  auto output = job.paths.Reserve();
  if (!output) return ReportFailure(output.error());
  const Status recorded = recorder::RecordAttached(*target, job.settings, std::move(*output), [&] {
    // A probe says when it is in place.
    if (job.settings.probe && !job.settings.keep) return;
    const auto& duration = job.settings.duration;
    if (!job.notice.empty()) Tell(job.notice);
    Tell(fmt::format("recording {} {}", DescribeTarget(*target),
                     duration ? "for " + FormatDuration(*duration) : "until Ctrl-C"));
  });
  std::string result;
  const int code = Conclude(job, recorded, result);
  return code == kExitDone ? PrintResult(result) : code;
}

// The command's own failure outranks ours.
int RecordTarget::Launch(const RecordJob& job) const {
  auto output = job.paths.Reserve();
  if (!output) return ReportFailure(output.error());
  if (!job.notice.empty()) Tell(job.notice);
  int our_code = kExitDone;
  std::string result;
  const auto its_code = recorder::RecordLaunched(
      command_, job.settings, std::move(*output),
      {.on_warning = Tell,
       .on_recorded = [&](const Status& recorded) { our_code = Conclude(job, recorded, result); }});
  if (!its_code) return ReportFailure(its_code.error());
  if (our_code == kExitDone) our_code = PrintResult(result);
  return *its_code != 0 ? *its_code : our_code;
}

}  // namespace hotwick::cli
