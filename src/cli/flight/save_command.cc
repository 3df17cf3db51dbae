#include "cli/flight/save_command.h"

#include <unistd.h>

#include <filesystem>

#include "cli/record_options.h"
#include "host/os/text.h"
#include "host/recorder/flight/requests.h"

namespace hotwick::cli {
namespace {

// The file is ours, so it has our permissions and not the recorder's.
Status SaveTo(const OutputPaths& paths, int socket) {
  std::error_code failure;
  if (std::filesystem::is_other(paths.recording, failure)) {
    return Fail("a save goes to a file, and {} is none; choose another with -o", paths.recording);
  }
  auto output = paths.Reserve();
  if (!output) return output.error();
  const os::Fd file = output->Take();
  if (!file) return FailErrno("cannot write {}", paths.recording);
  const auto saved = recorder::AskToSave(socket, file.get());
  if (saved) return paths.WritePage();
  if (std::filesystem::is_regular_file(std::filesystem::symlink_status(paths.recording, failure))) {
    unlink(paths.recording.c_str());
  }
  return Fail("cannot save {}: {}", paths.recording, saved.error().message);
}

class SaveCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"save",
            "Write out what a flight recorder (`record --keep`, `start --keep`) holds now",
            {"hotwick save --pid 4242", "hotwick save --name shop.jar -o spike.html",
             "hotwick report \"$(hotwick save --pid 4242)\""}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    options.AddText("-o,--output", output_, "FILE",
                    "The file (default: a new one beside the recorder's own); NAME.html writes the "
                    "page and NAME.wick");
    options.AddFlag("--json", json_, "Print the pid and the files as JSON");
  }

  int Run() override {
    if (target_.count() != 1) return ReportUsage("save needs one target: --pid N or --name TEXT");
    if (const Status named = OutputPaths::CheckName(output_); !output_.empty() && !named) {
      return ReportUsage(named.error().message);
    }
    const auto pid = target_.FindPid();
    if (!pid) return ReportFailure(pid.error());
    const auto socket = recorder::ConnectToFlightRecorder(*pid);
    if (!socket) return ReportFailure(socket.error());

    OutputPaths paths = OutputPaths::Named(output_);
    if (output_.empty()) {
      const auto saved = recorder::AskToSave(socket->get(), -1);
      if (!saved) return ReportFailure(saved.error());
      paths.recording = *saved;
    } else if (const Status saved = SaveTo(paths, socket->get()); !saved) {
      return ReportFailure(saved.error());
    }
    if (json_) return PrintResult(fmt::format("{{\"pid\":{},{}}}\n", *pid, paths.JsonFields()));
    return PrintResult(os::TerminalSafe(paths.page.empty() ? paths.recording : paths.page) + "\n");
  }

 private:
  TargetOptions target_;
  std::string output_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSaveCommand() { return std::make_unique<SaveCommand>(); }

}  // namespace hotwick::cli
