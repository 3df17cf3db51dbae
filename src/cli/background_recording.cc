#include "cli/background_recording.h"

#include <filesystem>

namespace hotwick::cli {
namespace {

// `stop` may run in another folder.
std::string Absolute(const std::string& path) {
  std::error_code failure;
  return path.empty() ? path : std::filesystem::absolute(path, failure).string();
}

}  // namespace

void BackgroundRecording::Declare(Options& options) {
  record_.Declare(options);
  keep_.Declare(options);
}

std::optional<int> BackgroundRecording::Check(bool launched) {
  auto settings = record_.Settings();
  if (!settings) return ReportUsage(settings.error().message);
  settings_ = std::move(*settings);
  if (const Status usage = keep_.Apply(launched, settings_); !usage)
    return ReportUsage(usage.error().message);
  if (const Status usable = keep_.CheckFolder(record_.Paths().recording); !usable)
    return ReportFailure(usable.error());
  return std::nullopt;
}

OutputPaths BackgroundRecording::AbsolutePaths() const {
  OutputPaths paths{Absolute(record_.Paths().recording), Absolute(record_.Paths().page)};
  for (const std::string& folder : record_.Paths().source_folders) {
    paths.source_folders.push_back(Absolute(folder));
  }
  return paths;
}

Status BackgroundRecording::Start(pid_t target, const Record& record,
                                  const recorder::Unattended* unattended) {
  const OutputPaths paths = AbsolutePaths();
  keep_.OnChange([this, target] {
    recorder::PostFlight(target, keep_.DescribePlan() + "; " + keep_.DescribeSaves(), keep_.Json());
  });
  return recorder::StartInBackground(
      {.target = target, .recording_path = paths.recording, .page_path = paths.page},
      [&](const std::function<void()>& on_sampling) -> Status {
        auto output = paths.Reserve();
        if (!output) return output.error();
        const Status recorded = record(settings_, std::move(*output), on_sampling);
        return recorded ? paths.WritePage() : recorded;
      },
      unattended);
}

}  // namespace hotwick::cli
