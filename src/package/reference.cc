#include "package/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <sstream>

#include "cli/command.h"
#include "cli/events.h"

namespace hotwick::package {
namespace {

using Words = std::vector<std::string>;

Words Split(std::string text, std::string_view separators) {
  const auto separates = [&](char letter) { return separators.find(letter) != std::string::npos; };
  std::ranges::replace_if(text, separates, ' ');
  std::istringstream stream(text);
  Words words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

// Each command takes its own share of the events, and lists them in the first sentence of its help.
Words EventsIn(const std::string& help) {
  Words events;
  for (const std::string& word : Split(help.substr(0, help.find(". ")), ",;")) {
    if (cli::ParseEvents(word) && std::ranges::count(events, word) == 0) events.push_back(word);
  }
  return events;
}

Value ValueOf(const std::string& placeholder) {
  constexpr std::array kFiles{"FILE", "OUT", "OUT.html", "BEFORE", "AFTER"};
  if (std::ranges::count(kFiles, placeholder) != 0) return Value::kFile;
  if (placeholder == "DIR") return Value::kFolder;
  return placeholder == "EVENTS" ? Value::kChoiceList : Value::kText;
}

class Listener final : public cli::Options {
 public:
  explicit Listener(Reference& reference) : reference_(reference) {}

  void AddFlag(Text names, bool& /*value*/, Text help) override {
    Add(names, "", help).value = Value::kNone;
  }

  void AddText(Text names, std::string& /*value*/, Text placeholder, Text help) override {
    Add(names, placeholder, help);
  }

  void AddOptionalText(Text names, std::optional<std::string>& /*value*/, Text /*implied*/,
                       Text help) override {
    Add(names, "VALUE", help).value_is_optional = true;
  }

  void AddTexts(Text names, Words& /*values*/, Text placeholder, Text help) override {
    Add(names, placeholder, help).repeats = true;
  }

  void AddChoice(Text names, std::string& /*value*/, const Words& choices, Text help) override {
    Argument& argument = Add(names, fmt::format("{}", fmt::join(choices, "|")), help);
    argument.value = Value::kChoice;
    argument.choices = choices;
  }

  void AddNumber(Text names, std::optional<int64_t>& /*value*/, int64_t /*lowest*/,
                 int64_t /*highest*/, Text help) override {
    Argument& argument = Add(names, "N", help);
    // A --pid without -p is one in a recording.
    if (names == "-p,--pid") argument.value = Value::kProcess;
  }

  void AddDuration(Text names, std::optional<std::chrono::nanoseconds>& /*value*/,
                   Text help) override {
    Add(names, "DURATION", help);
  }

  void AddCommandLine(Words& /*words*/, Text help) override { reference_.launch_help = help; }

 private:
  Argument& Add(Text names, Text placeholder, Text help) {
    const bool is_option = names.starts_with('-');
    Argument argument{.names = is_option ? Split(names, ",") : Words(),
                      .placeholder = is_option ? placeholder : Split(names, "[]").front(),
                      .help = help,
                      .value_is_optional = names.starts_with('[')};
    argument.value = ValueOf(argument.placeholder);
    if (argument.value == Value::kChoiceList) argument.choices = EventsIn(help);
    return (is_option ? reference_.options : reference_.positionals).emplace_back(argument);
  }

  Reference& reference_;
};

Argument HelpOption() { return {.names = {"-h", "--help"}, .help = "Show the help"}; }

Reference Describe(cli::Command& command) {
  const cli::CommandHelp help = command.Help();
  Reference reference{help.name, help.summary, help.examples, {HelpOption()}};
  Listener listener(reference);
  command.Declare(listener);
  for (const auto& inner : command.MakeSubcommands()) {
    reference.commands.push_back(Describe(*inner));
  }
  return reference;
}

}  // namespace

std::vector<const Reference*> Reference::Flatten() const {
  std::vector<const Reference*> all{this};
  for (const Reference& command : commands) {
    std::ranges::copy(command.Flatten(), std::back_inserter(all));
  }
  return all;
}

Reference DescribeCli() {
  const Argument version{.names = {"--version"},
                         .help = "Show the version of hotwick and of its file format"};
  Reference cli{.options = {HelpOption(), version}};
  for (const auto& command : cli::MakeAllCommands()) cli.commands.push_back(Describe(*command));
  return cli;
}

std::string Brief(const std::string& help) {
  return help.substr(0, std::min({help.find("; "), help.find(". "), help.find(" (default")}));
}

}  // namespace hotwick::package
