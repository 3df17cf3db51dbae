#include <fmt/format.h>

#include "package/writers.h"

namespace hotwick::package {
namespace {

constexpr std::string_view kHead = R"sh(# Completes hotwick's command line in fish.

# Whether the words so far are exactly those given.
function __hotwick_at
    set -l words (commandline -opc)
    test "$words[2..]" = "$argv"
end

# Whether they begin with those, and the cursor is before any "--".
function __hotwick_in
    set -l words (commandline -opc)
    string match -q -- "$argv *" "$words[2..] "; and not contains -- -- $words
end

function __hotwick_processes
    set -l program (string replace -r '^~' $HOME -- (commandline -opc)[1])
    type -q $program; and $program ps 2>/dev/null | string replace -rf '^(\d+) +\S+ +' '$1\t'
end

function __hotwick_list
    set -l done (commandline -ct | string replace -r -- '^--[^=]*=' '' | string match -r '.*,')
    printf '%s\n' "$done"$argv
end

function __hotwick_launched
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join ' ' -- (string escape -- $words) (commandline -ct))
end

complete -c hotwick -f -a '(__hotwick_launched)'
)sh";

std::string Quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char letter : text) {
    if (letter == '\'' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + "'";
}

std::string ValueFlags(const Argument& argument) {
  switch (argument.value) {
    case Value::kNone:
      return "";
    case Value::kFile:
      return " -r -F";
    case Value::kFolder:
      return " -x -a '(__fish_complete_directories)'";
    case Value::kProcess:
      return " -x -a '(__hotwick_processes)'";
    case Value::kChoice:
      return fmt::format(" -x -a '{}'", fmt::join(argument.choices, " "));
    case Value::kChoiceList:
      return fmt::format(" -x -a '(__hotwick_list {})'", fmt::join(argument.choices, " "));
    default:
      return argument.value_is_optional ? "" : " -x";
  }
}

std::string Lines(const Reference& command) {
  const std::string start = fmt::format("complete -c hotwick -n '__hotwick_{} {}'",
                                        command.commands.empty() ? "in" : "at", command.name);
  std::string lines = "\n";
  for (const Reference& inner : command.commands) {
    lines += fmt::format("{} -a {} -d {}\n", start, inner.LastWord(), Quoted(Brief(inner.summary)));
  }
  for (const Argument& option : command.options) {
    lines += start;
    for (const std::string& name : option.names) {
      lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    lines += fmt::format("{} -d {}\n", ValueFlags(option), Quoted(Brief(option.help)));
  }
  if (!command.positionals.empty() && command.positionals[0].value == Value::kFile) {
    lines += start + " -F\n";
  }
  return lines;
}

}  // namespace

std::string FishCompletion(const Reference& cli) {
  std::string text(kHead);
  for (const Reference* command : cli.Flatten()) text += Lines(*command);
  return text;
}

}  // namespace hotwick::package
