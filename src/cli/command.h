#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"

namespace hotwick::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitRegressed = 3;

// What a command declares its arguments to. `names` is "-o,--output", or "FILE" for a required
// positional argument, or "[FILE]". Only main.cc sees the parser library, which is slow to compile.
class Options {
 public:
  using Text = const std::string&;

  virtual void AddFlag(Text names, bool& value, Text help) = 0;
  virtual void AddText(Text names, std::string& value, Text placeholder, Text help) = 0;
  // Its value may be empty, and is `implied` if it is left out.
  virtual void AddOptionalText(Text names, std::optional<std::string>& value, Text implied,
                               Text help) = 0;
  // The option may be repeated; a positional one takes all the words that are left.
  virtual void AddTexts(Text names, std::vector<std::string>& values, Text placeholder,
                        Text help) = 0;
  virtual void AddChoice(Text names, std::string& value, const std::vector<std::string>& choices,
                         Text help) = 0;
  virtual void AddNumber(Text names, std::optional<int64_t>& value, int64_t lowest, int64_t highest,
                         Text help) = 0;
  virtual void AddDuration(Text names, std::optional<std::chrono::nanoseconds>& value,
                           Text help) = 0;
  // Everything after "--".
  virtual void AddCommandLine(std::vector<std::string>& words, Text help) = 0;

 protected:
  ~Options() = default;
};

struct CommandHelp {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual CommandHelp Help() const = 0;
  virtual void Declare(Options& options) = 0;
  // Returns the exit code.
  virtual int Run() = 0;
  // A command that has any only chooses among them. Their names begin with its own.
  virtual std::vector<std::unique_ptr<Command>> MakeSubcommands() const { return {}; }
};

// Each prints "hotwick: MESSAGE" to stderr as one line of plain text. The first two return the
// exit code that goes with it.
int ReportFailure(const Error& error);
int ReportUsage(std::string_view message);
void Tell(std::string_view message);

// Writes a command's result to stdout as it is, and returns the exit code.
int PrintResult(std::string_view text);

// In the order in which --help lists them.
std::vector<std::unique_ptr<Command>> MakeAllCommands();

std::unique_ptr<Command> MakePsCommand();
std::unique_ptr<Command> MakeRecordCommand();
std::unique_ptr<Command> MakeLeaksCommand();
std::unique_ptr<Command> MakeThreadsCommand();
std::unique_ptr<Command> MakeTraceCommand();
std::unique_ptr<Command> MakeLogCommand();
std::unique_ptr<Command> MakeWatchCommand();
std::unique_ptr<Command> MakeStepCommand();
std::unique_ptr<Command> MakeInjectCommand();
std::unique_ptr<Command> MakeStartCommand();
std::unique_ptr<Command> MakeStatusCommand();
std::unique_ptr<Command> MakeStopCommand();

// What a command reads: a file or a daemon's folder, or a fleet's database.
enum class Source : uint8_t { kPath, kFleet };

std::unique_ptr<Command> MakeReportCommand(Source source);
std::unique_ptr<Command> MakeExportCommand(Source source);
std::unique_ptr<Command> MakeDiffCommand(Source source);

}  // namespace hotwick::cli
