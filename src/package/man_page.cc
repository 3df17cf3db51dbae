#include <fmt/format.h>

#include "cli/command.h"
#include "package/writers.h"

namespace hotwick::package {
namespace {

constexpr std::string_view kHead = R"(.TH HOTWICK 1 "" "hotwick {}" "User Commands"
.nh
.ad l
.SH NAME
hotwick \- profile running HotSpot JVMs and .NET programs
.SH SYNOPSIS
\fBhotwick\fR \fICOMMAND\fR [\fIOPTIONS\fR]
.br
\fBhotwick\fR [\fICOMMAND\fR] \fB\-\-help\fR
.br
\fBhotwick \-\-version\fR
.SH DESCRIPTION
hotwick records the CPU time, memory and waiting of a process that it launches or attaches to.
It needs no root, restart or flag on the target, and says what it lost.
A recording is a \fI.wick\fR file, which \fBreport\fR, \fBexport\fR and \fBdiff\fR read.
.PP
A \fIDURATION\fR is a number and its unit, as in 500us, 10ms, 30s or 5m.
.SH COMMANDS
)";

constexpr std::string_view kTail = R"(.SH EXIT STATUS
.TP
{}
Done.
.TP
{}
It failed.
.TP
{}
The arguments are wrong.
.TP
{}
\fBdiff \-\-fail\-above\fR found a regression.
.PP
After a launch, hotwick exits with the program's own code, or with 128 plus the signal that killed it.
.SH FILES
\fIPREFIX\fR is where hotwick is installed.
.TP
\fIPREFIX\fR/lib/libhotwick.so
The agent, which is loaded into the target.
.TP
\fIPREFIX\fR/share/hotwick
What a program copies to set labels, and the files that deploy the daemon.
.TP
/etc/hotwick/daemon.toml
The daemon's rules.
.SH SEE ALSO
The whole manual begins at \fIPREFIX\fR/share/doc/hotwick/README.md.
)";

// Plain quotes and hyphens would be typeset as others, which a shell does not take.
std::string Roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    if (letter == '\\') {
      escaped += "\\e";
    } else if (letter == '-') {
      escaped += "\\-";
    } else if (letter == '\'') {
      escaped += "\\(aq";
    } else if (letter == '`') {
      escaped += "\\(ga";
    } else if (letter == '|') {
      escaped += "|\\:";
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string Placeholder(const Argument& argument) {
  const std::string name = fmt::format("\\fI{}\\fR", Roff(argument.placeholder));
  return argument.value_is_optional ? "[" + name + "]" : name;
}

std::string Item(const Argument& argument) {
  std::string tag;
  for (const std::string& name : argument.names) {
    tag += fmt::format("{}\\fB{}\\fR", tag.empty() ? "" : ", ", Roff(name));
  }
  if (argument.value != Value::kNone) tag += (tag.empty() ? "" : " ") + Placeholder(argument);
  return fmt::format(".TP\n{}\n{}.\n", tag, Roff(argument.help));
}

std::string Section(const Reference& command) {
  std::string text = fmt::format(".SS hotwick {} [\\fIOPTIONS\\fR]", Roff(command.name));
  for (const Argument& argument : command.positionals) text += " " + Placeholder(argument);
  const std::string launch = R"(\fB\-\-\fR \fICOMMAND\fR...)";
  if (!command.launch_help.empty()) text += " [" + launch + "]";
  text += fmt::format("\n{}.\n", Roff(command.summary));
  for (const Argument& argument : command.positionals) text += Item(argument);
  for (const Argument& option : command.options) {
    if (option.names.back() != "--help") text += Item(option);
  }
  if (!command.launch_help.empty()) {
    text += fmt::format(".TP\n{}\n{}.\n", launch, Roff(command.launch_help));
  }
  text += ".PP\nExamples:\n.RS 4\n";
  for (const std::string& example : command.examples) text += Roff(example) + "\n.br\n";
  return text + ".RE\n";
}

}  // namespace

std::string ManPage(const Reference& cli) {
  std::string list;
  std::string sections;
  for (const Reference* command : cli.Flatten()) {
    if (!command->commands.empty()) continue;
    list += fmt::format(".TP 14\n.B {}\n{}.\n", Roff(command->name), Roff(command->summary));
    sections += Section(*command);
  }
  return fmt::format(kHead, HOTWICK_VERSION) + ".PD 0\n" + list + ".PD\n.SH OPTIONS\n" + sections +
         fmt::format(kTail, cli::kExitDone, cli::kExitFailed, cli::kExitUsage, cli::kExitRegressed);
}

}  // namespace hotwick::package
