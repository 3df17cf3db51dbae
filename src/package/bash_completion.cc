#include <fmt/format.h>

#include "package/writers.h"

namespace hotwick::package {
namespace {

// It needs nothing of the bash-completion package, but uses that for a launched command.
constexpr std::string_view kEngine = R"sh(
_hotwick_offer() {
  local kind=$1 word=$2 choices=$3 done=
  case $kind in
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
    process)
      choices=$("${COMP_WORDS[0]/#\~/$HOME}" ps 2>/dev/null | while read -r pid _; do
        [[ $pid == PID ]] || echo "$pid"
      done)
      ;;
    list) [[ $word != *,* ]] || done=${word%,*}, ;;
  esac
  mapfile -t COMPREPLY < <(compgen -P "$done" -W "$choices" -- "${word##*,}")
}

_hotwick() {
  local word=$2 option=$3 at=1 command='' commands options positional kind choices
  _hotwick_command ''
  while ((at < COMP_CWORD)) && [[ -n $commands ]]; do
    command=${command:+$command }${COMP_WORDS[at++]}
    _hotwick_command "$command"
  done
  for (( ; at < COMP_CWORD; at++)); do
    [[ ${COMP_WORDS[at]} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then
      _command_offset $((at + 1))
    elif ((at + 1 == COMP_CWORD)); then
      mapfile -t COMPREPLY < <(compgen -c -- "$word")
    else
      compopt -o default
    fi
    return
  done
  # Bash splits --name=value into three words.
  [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
  if _hotwick_value "$command" "$option"; then
    _hotwick_offer "$kind" "$word" "$choices"
  elif [[ $word == -* || -z $commands$positional ]]; then
    _hotwick_offer choice "$word" "$options"
  else
    _hotwick_offer "$positional" "$word" "$commands"
  fi
}

complete -F _hotwick hotwick
)sh";

std::string_view KindOf(Value value) {
  switch (value) {
    case Value::kFile:
      return "file";
    case Value::kFolder:
      return "folder";
    case Value::kProcess:
      return "process";
    case Value::kChoice:
      return "choice";
    case Value::kChoiceList:
      return "list";
    default:
      return "text";
  }
}

std::string CommandCase(const Reference& command) {
  std::vector<std::string> commands;
  for (const Reference& inner : command.commands) commands.push_back(inner.LastWord());
  std::vector<std::string> options;
  for (const Argument& option : command.options) options.push_back(option.names.back());
  return fmt::format("    '{}') commands='{}' options='{}' positional={} ;;\n", command.name,
                     fmt::join(commands, " "), fmt::join(options, " "),
                     command.positionals.empty() ? "" : KindOf(command.positionals[0].value));
}

std::string ValueCases(const Reference& command) {
  std::string cases;
  for (const Argument& option : command.options) {
    if (option.value == Value::kNone || option.value_is_optional) continue;
    std::vector<std::string> patterns;
    for (const std::string& name : option.names) {
      patterns.push_back(fmt::format("'{} {}'", command.name, name));
    }
    cases += fmt::format("    {}) kind={} choices='{}' ;;\n", fmt::join(patterns, " | "),
                         KindOf(option.value), fmt::join(option.choices, " "));
  }
  return cases;
}

}  // namespace

std::string BashCompletion(const Reference& cli) {
  std::string commands;
  std::string values;
  for (const Reference* command : cli.Flatten()) {
    commands += CommandCase(*command);
    values += ValueCases(*command);
  }
  return fmt::format(R"(# Completes hotwick's command line in bash.

_hotwick_command() {{
  case $1 in
{}    *) commands='' options='' positional='' ;;
  esac
}}

_hotwick_value() {{
  case "$1 $2" in
{}    *) return 1 ;;
  esac
}}
{})",
                     commands, values, kEngine);
}

}  // namespace hotwick::package
