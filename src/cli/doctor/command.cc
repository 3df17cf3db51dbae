#include "cli/doctor/command.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "cli/doctor/event_check.h"
#include "cli/doctor/file_checks.h"
#include "cli/doctor/kernel_checks.h"
#include "cli/record_options.h"
#include "cli/views/screen.h"
#include "host/attach/attach_check.h"
#include "host/attach/target_text.h"
#include "host/os/text.h"
#include "host/recorder/jobs/meeting_place.h"

namespace hotwick::cli {
namespace doctor {
namespace {

using attach::RuntimeKind;
using attach::Target;
using enum Check::State;

constexpr size_t kProgramColumns = 60;

// By Check::State.
constexpr auto kStateNames = std::to_array<std::string_view>({"ok", "limited", "broken"});

std::string_view StateOf(const Check& check) {
  return kStateNames.at(static_cast<size_t>(check.state));
}

Checks CheckMachine() {
  const auto place = recorder::MeetingPlace::ForLaunch();
  return {CheckOf("agent", place ? Status{} : place.error(), "a launched program can load it"),
          geteuid() == 0 ? Check{"user", kOk, "root can record any user's processes"}
                         : Check{"user", kLimited,
                                 "you can record only your own processes; run hotwick as root for "
                                 "those of others"},
          CheckTrigger(getpid(), RuntimeKind::kCoreClr), CheckKernelFrames(getpid())};
}

Checks CheckProcess(const Result<Target>& found) {
  if (!found) return {{"process", kBroken, found.error().message}};
  const Target& target = *found;
  const std::string program = os::TerminalSafe(attach::ProgramAndArguments(target));
  Checks checks{
      {"process", kOk,
       fmt::format("{} of {}, on {} {}: {}", target.pid, attach::UserName(target.status.uid),
                   attach::RuntimeName(target.runtime),
                   target.runtime_version.empty() ? "?" : target.runtime_version,
                   os::KeepStart(program, kProgramColumns))},
      CheckOf("attach", attach::CheckAttach(target), "its settings allow attaching"),
      CheckOf("agent", recorder::MeetingPlace::CheckAttach(target),
              "it can load the agent, and has a place for hotwick's socket"),
      CheckTrigger(target.pid, target.runtime),
      CheckKernelFrames(target.pid),
      CheckSeccomp(target),
      CheckEvents(target.runtime, target.runtime_version)};
  for (Check& check : CheckLoadedFiles(target)) checks.push_back(std::move(check));
  return checks;
}

std::string AsText(const Checks& checks, bool can_record) {
  Screen screen(StdoutTakesColour());
  for (const Check& check : checks) {
    const std::string label = fmt::format("{:<7} {:>9}", StateOf(check), check.name);
    if (check.state == kOk) {
      screen.Paragraph(label, check.message);
    } else {
      screen.Warning(label, check.message);
    }
    if (!check.command.empty()) {
      screen.Line(fmt::format("{:{}}$ {}", "", label.size() + 2, check.command));
    }
  }
  screen.Gap();
  screen.Line(can_record ? "Nothing that hotwick can see stands in the way of a recording."
                         : "A recording will not work until what is broken is mended.");
  return screen.text();
}

std::string AsJson(const Checks& checks, bool can_record) {
  std::vector<std::string> items;
  for (const Check& check : checks) {
    items.push_back(fmt::format(R"({{"name":"{}","state":"{}","message":{},"command":{}}})",
                                check.name, StateOf(check), os::JsonString(check.message),
                                check.command.empty() ? "null" : os::JsonString(check.command)));
  }
  return fmt::format("{{\"can_record\":{},\"checks\":[{}]}}\n", can_record, fmt::join(items, ","));
}

class DoctorCommand final : public Command {
 public:
  CommandHelp Help() const override {
    return {"doctor",
            "Say what will and will not work here, and how to mend it",
            {"hotwick doctor", "hotwick doctor --pid 4242"}};
  }

  void Declare(Options& options) override {
    target_.Declare(options);
    options.AddFlag("--json", json_, "Print JSON");
  }

  int Run() override {
    if (target_.count() > 1) return ReportUsage("doctor takes --pid or --name, not both");
    const Checks checks = target_.count() == 0 ? CheckMachine() : CheckProcess(target_.Find());
    const bool can_record = std::ranges::count(checks, kBroken, &Check::state) == 0;
    const int printed = PrintResult((json_ ? AsJson : AsText)(checks, can_record));
    return can_record ? printed : kExitFailed;
  }

 private:
  TargetOptions target_;
  bool json_ = false;
};

}  // namespace
}  // namespace doctor

std::unique_ptr<Command> MakeDoctorCommand() { return std::make_unique<doctor::DoctorCommand>(); }

}  // namespace hotwick::cli
