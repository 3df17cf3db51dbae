#include <unistd.h>

#include "cli/command.h"
#include "cli/progress.h"
#include "host/os/file.h"
#include "host/os/text.h"

namespace hotwick::cli {

void Tell(std::string_view message) {
  const std::unique_lock hidden = HideProgress();
  // One write, so that a launched program's output cannot split the line. A failure has no place
  // left to be told.
  (void)os::WriteAll(STDERR_FILENO, "hotwick: " + os::TerminalSafe(message) + "\n", "stderr");
}

int ReportFailure(const Error& error) {
  Tell(error.message);
  return kExitFailed;
}

int ReportUsage(std::string_view message) {
  Tell(message);
  return kExitUsage;
}

int PrintResult(std::string_view text) {
  EndProgress();
  const Status written = os::WriteAll(STDOUT_FILENO, text, "to stdout");
  // A reader that has seen enough, such as `head`, is no failure.
  if (written || written.error().error_number == EPIPE) return kExitDone;
  return ReportFailure(written.error());
}

}  // namespace hotwick::cli
