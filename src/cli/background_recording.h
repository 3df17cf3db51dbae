#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "cli/command.h"
#include "cli/flight/keep_options.h"
#include "cli/record_options.h"
#include "host/recorder/jobs/background.h"

namespace hotwick::cli {

// What `start` and an agent's own recorder share.
class BackgroundRecording {
 public:
  using Record = std::function<Status(const recorder::Settings&, recorder::OutputFile,
                                      const std::function<void()>& on_sampling)>;

  void Declare(Options& options);
  // Reports what is wrong with the options, and gives the exit code for that.
  std::optional<int> Check(bool launched);
  // After Check. Returns once sampling runs.
  Status Start(pid_t target, const Record& record,
               const recorder::Unattended* unattended = nullptr);

  const recorder::Settings& settings() const { return settings_; }
  const KeepOptions& keep() const { return keep_; }
  OutputPaths AbsolutePaths() const;

 private:
  RecordOptions record_;
  KeepOptions keep_;
  recorder::Settings settings_;
};

}  // namespace hotwick::cli
