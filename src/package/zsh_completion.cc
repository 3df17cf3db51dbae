#include <fmt/format.h>

#include "package/writers.h"

namespace hotwick::package {
namespace {

constexpr std::string_view kHead = R"sh(#compdef hotwick

local program=${(Q)words[1]/#\~/$HOME} command=
local -a inner

_hotwick_processes() {
  local pid user rest
  local -a processes
  $program ps 2>/dev/null | while read -r pid user rest; do
    [[ $pid == PID ]] || processes+=("$pid:$rest")
  done
  _describe process processes
}

# Succeeds if the cursor is past "--", and then completes the command that is there.
_hotwick_launch() {
  local dashes=${words[(i)--]}
  ((dashes < CURRENT)) || return
  shift $dashes words
  ((CURRENT -= dashes))
  _normal
  return 0
}

while true; do
  case $command in
)sh";

constexpr std::string_view kTail = R"sh(    *) return 1 ;;
  esac
  if ((CURRENT == 2)); then
    _describe command inner
    return
  fi
  command=${command:+$command }$words[2]
  shift words
  ((CURRENT -= 1))
done
)sh";

// For the inside of single quotes.
std::string Escaped(std::string_view text, std::string_view special = "") {
  std::string escaped;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return escaped;
}

std::string ActionOf(const Argument& argument) {
  switch (argument.value) {
    case Value::kFile:
      return "_files";
    case Value::kFolder:
      return "_files -/";
    case Value::kProcess:
      return "_hotwick_processes";
    case Value::kChoice:
      return fmt::format("({})", fmt::join(argument.choices, " "));
    case Value::kChoiceList:
      return fmt::format("_values -s , event {}", fmt::join(argument.choices, " "));
    default:
      return " ";
  }
}

std::string ValueSpec(const Argument& argument) {
  if (argument.value == Value::kNone) return "";
  return fmt::format("{}{}:{}", argument.value_is_optional ? "::" : ":",
                     Escaped(argument.placeholder, ":"), ActionOf(argument));
}

std::string Arguments(const Reference& command) {
  std::string text = "_arguments -s";
  for (const Argument& option : command.options) {
    const std::string before =
        option.repeats ? "*" : fmt::format("({})", fmt::join(option.names, " "));
    for (const std::string& name : option.names) {
      const char* const joint = name.starts_with("--") ? "=" : "+";
      text += fmt::format(" \\\n        '{}{}{}[{}]{}'", before, name,
                          option.value == Value::kNone ? "" : joint,
                          Escaped(Brief(option.help), "\\[]"), ValueSpec(option));
    }
  }
  for (const Argument& argument : command.positionals) {
    text += fmt::format(" \\\n        '{}{}'", argument.repeats ? "*" : "", ValueSpec(argument));
  }
  return text;
}

// That of a group leaves its commands to the end of the loop.
std::string Body(const Reference& command) {
  if (command.commands.empty()) {
    return fmt::format("{}{}\n      return",
                       command.launch_help.empty() ? "" : "_hotwick_launch || ",
                       Arguments(command));
  }
  std::string text =
      fmt::format("[[ $words[2] != -* ]] || {{ {}; return }}\n      inner=(", Arguments(command));
  for (const Reference& inner : command.commands) {
    text += fmt::format("\n        '{}:{}'", inner.LastWord(), Escaped(Brief(inner.summary)));
  }
  return text + ")";
}

}  // namespace

std::string ZshCompletion(const Reference& cli) {
  std::string text(kHead);
  for (const Reference* command : cli.Flatten()) {
    text += fmt::format("    '{}')\n      {}\n      ;;\n", command->name, Body(*command));
  }
  return text.append(kTail);
}

}  // namespace hotwick::package
