#include <fcntl.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>
#include <cstdio>
#include <exception>
#include <new>

#include "cli/agent_recorder.h"
#include "cli/command.h"
#include "cli/units.h"
#include "host/recording/model.h"
#include "wire/own_recorder.h"

namespace hotwick::cli {
namespace {

using Words = std::vector<std::string>;

std::string Join(const Words& words, const std::string& separator) {
  return CLI::detail::join(words, separator);
}

// The parser of one command's arguments.
class Parser final : public Options {
 public:
  explicit Parser(const CommandHelp& help) : app_(help.summary, "hotwick " + help.name) {
    app_.set_help_flag("-h,--help", "Show this help");
    app_.footer("Examples:\n  " + Join(help.examples, "\n  "));
    app_.allow_extras();
    app_.get_formatter()->label("REQUIRED", "(required)");
    app_.get_formatter()->label("Positionals", "Arguments");
  }

  void AddFlag(Text names, bool& value, Text help) override { app_.add_flag(names, value, help); }

  void AddText(Text names, std::string& value, Text placeholder, Text help) override {
    Add(names, placeholder, help, [&value](Text text) -> Status {
      if (text.empty()) return Fail("the value is empty");
      value = text;
      return {};
    });
  }

  void AddOptionalText(Text names, std::optional<std::string>& value, Text implied,
                       Text help) override {
    Add(names, "[VALUE]", help,
        [&value](Text text) -> Status {
          value = text;
          return {};
        })
        ->expected(0, 1)
        ->default_str(implied);
  }

  void AddTexts(Text names, Words& values, Text placeholder, Text help) override {
    CLI::Option* option = Add(names, placeholder, help, [&values](Text text) -> Status {
                            values.push_back(text);
                            return {};
                          })->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (option->get_positional()) option->expected(-1)->allow_extra_args();
  }

  void AddChoice(Text names, std::string& value, const Words& choices, Text help) override {
    Add(names, Join(choices, "|"), help, [&value, choices](Text text) -> Status {
      if (std::find(choices.begin(), choices.end(), text) == choices.end()) {
        return Fail("'{}' is not one of {}", text, Join(choices, ", "));
      }
      value = text;
      return {};
    });
  }

  void AddNumber(Text names, std::optional<int64_t>& value, int64_t lowest, int64_t highest,
                 Text help) override {
    Add(names, "N", help, [&value, lowest, highest](Text text) -> Status {
      int64_t number = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error != std::errc() || *end != '\0' || number < lowest || number > highest) {
        return Fail("'{}' is not a whole number from {} to {}", text, lowest, highest);
      }
      value = number;
      return {};
    });
  }

  void AddDuration(Text names, std::optional<std::chrono::nanoseconds>& value, Text help) override {
    Add(names, "DURATION", help, [&value](Text text) -> Status {
      const auto duration = ParseDuration(text);
      if (!duration) return duration.error();
      value = *duration;
      return {};
    });
  }

  void AddCommandLine(Words& words, Text help) override {
    command_line_ = &words;
    app_.footer(
        fmt::format("Command:\n  {:<28}{}\n\n{}", "-- COMMAND [ARG...]", help, app_.get_footer()));
  }

  // Gives the exit code when the command is not to run.
  std::optional<int> Parse(Words words) {
    const auto dashes = std::find(words.begin(), words.end(), "--");
    if (command_line_ != nullptr && dashes != words.end()) {
      command_line_->assign(dashes + 1, words.end());
      if (command_line_->empty()) return Refuse("no command follows --");
      words.erase(dashes, words.end());
    }
    std::reverse(words.begin(), words.end());
    std::string problem;
    try {
      app_.parse(words);
    } catch (const CLI::CallForHelp&) {
      return PrintResult(app_.help());
    } catch (const CLI::ParseError& error) {
      problem = error.what();
    }
    // A stray word comes first, since it is the usual cause of any other problem.
    for (const std::string& word : app_.remaining()) {
      if (word != "--") return Refuse(DescribeStray(word));
    }
    if (!problem.empty()) return Refuse(Reword(problem));
    return std::nullopt;
  }

 private:
  CLI::Option* Add(Text names, Text placeholder, Text help, std::function<Status(Text)> take) {
    const auto take_all = [names, take = std::move(take)](const CLI::results_t& texts) {
      for (const std::string& text : texts) {
        const Status taken = take(text);
        if (taken) continue;
        throw CLI::ValidationError(names.substr(names.rfind(',') + 1), taken.error().message);
      }
      return true;
    };
    const bool positional = !names.starts_with('-');
    const bool bracketed = names.starts_with('[');
    return app_.add_option(bracketed ? names.substr(1, names.size() - 2) : names, take_all, help)
        ->type_name(positional ? "" : placeholder)
        ->required(positional && !bracketed);
  }

  std::string DescribeStray(Text word) const {
    if (word.starts_with('-')) return fmt::format("unknown option {}", word);
    if (word.find_first_not_of("0123456789") == std::string::npos &&
        app_.get_option_no_throw("--pid") != nullptr) {
      return fmt::format("unexpected argument '{}': a process goes after --pid", word);
    }
    return fmt::format("unexpected argument '{}'{}", word,
                       command_line_ != nullptr ? ": a command to launch goes after --" : "");
  }

  // For a repeated option, the library says "--event: At Most 1 required but received 2".
  std::string Reword(Text problem) const {
    const size_t colon = problem.find(": At Most 1 required");
    if (colon == std::string::npos) return problem;
    const std::string name = problem.substr(0, colon);
    const CLI::Option* option = app_.get_option_no_throw(name);
    const bool is_list = option != nullptr && option->get_type_name() == "EVENTS";
    return fmt::format("give {} only once{}", name, is_list ? ", with a comma list" : "");
  }

  int Refuse(Text problem) const {
    return ReportUsage(fmt::format("{}; see '{} --help'", problem, app_.get_name()));
  }

  CLI::App app_;
  Words* command_line_ = nullptr;
};

using Commands = std::vector<std::unique_ptr<Command>>;

std::string LastWord(const std::string& name) { return name.substr(name.rfind(' ') + 1); }

// `program` is "hotwick", and the name of the group if these are one's.
std::string Overview(const std::string& program, const std::string& summary,
                     const Commands& commands) {
  std::string list;
  std::string examples;
  for (const auto& command : commands) {
    const CommandHelp help = command->Help();
    list += fmt::format("  {:<10}{}\n", LastWord(help.name), help.summary);
    if (!help.examples.empty()) examples += fmt::format("  {}\n", help.examples.front());
  }
  return fmt::format(
      "{}.\nUsage: {} COMMAND [OPTIONS]\n\nCommands:\n{}\nOptions:\n"
      "  -h,--help  Show this help; after a command, show that command's\n{}\nExamples:\n{}",
      summary, program, list,
      program == "hotwick" ? "  --version  Show the version of hotwick and of its file format\n"
                           : "",
      examples);
}

int ParseAndRun(Command& command, Words words) {
  Parser parser(command.Help());
  command.Declare(parser);
  const auto exit_code = parser.Parse(std::move(words));
  return exit_code ? *exit_code : command.Run();
}

int Choose(const std::string& program, const std::string& summary, const Commands& commands,
           Words words) {
  if (words.size() >= 2 && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const std::string first = words.empty() ? "" : words[0];
  if (first == "--help" || first == "-h" || first == "help")
    return PrintResult(Overview(program, summary, commands));
  Words names;
  for (const auto& command : commands) {
    const CommandHelp help = command->Help();
    names.push_back(LastWord(help.name));
    if (names.back() != first) continue;
    const Words rest(words.begin() + 1, words.end());
    const Commands inner = command->MakeSubcommands();
    return inner.empty() ? ParseAndRun(*command, rest)
                         : Choose("hotwick " + help.name, help.summary, inner, rest);
  }
  return ReportUsage(
      fmt::format("{}: use one of {}; see '{} --help'",
                  words.empty() ? "no command given" : "unknown command '" + first + "'",
                  Join(names, ", "), program));
}

int Dispatch(Words words) {
  if (words.size() == 2 && words[0] == wire::kOwnRecorderWord) {
    return RunForAgent(words[1], ParseAndRun);
  }
  if (!words.empty() && words[0] == "--version") {
    return PrintResult(fmt::format("hotwick {} (file format version {})\n", HOTWICK_VERSION,
                                   recording::kFormatVersion));
  }
  return Choose("hotwick", "A profiler for HotSpot JVMs and .NET", MakeAllCommands(),
                std::move(words));
}

int Run(int argc, char** argv) {
  try {
    const int exit_code = Dispatch({argv + std::min(argc, 1), argv + argc});
    if (std::fflush(stdout) != 0 && errno != EPIPE) {
      return ReportFailure(FailErrno("cannot write to stdout"));
    }
    return exit_code;
  } catch (const std::bad_alloc&) {
    return ReportFailure(Error{"out of memory"});
  } catch (const std::exception& error) {
    return ReportFailure(Error{error.what()});
  }
}

}  // namespace
}  // namespace hotwick::cli

int main(int argc, char** argv) {
  // A closed stream's number would go to the next file opened, which would then get our messages.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
  return hotwick::cli::Run(argc, argv);
}
