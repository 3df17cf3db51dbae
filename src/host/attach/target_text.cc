#include "host/attach/target_text.h"

#include <fnmatch.h>
#include <pwd.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "host/os/paths.h"

namespace hotwick::attach {
namespace {

using Words = std::span<const std::string>;

// The launchers' options whose value is the next word.
constexpr auto kJavaValueOptions = std::to_array<std::string_view>(
    {"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path",
     "--add-modules", "--limit-modules", "--add-exports", "--add-opens", "--add-reads",
     "--patch-module", "--enable-native-access", "--source"});
constexpr auto kDotnetValueOptions = std::to_array<std::string_view>(
    {"--runtimeconfig", "--depsfile", "--additionalprobingpath", "--additional-deps",
     "--fx-version", "--roll-forward", "--roll-forward-on-no-candidate-fx"});

Words SkipOptions(Words words, std::span<const std::string_view> value_options) {
  while (!words.empty()) {
    const std::string& word = words.front();
    const bool is_option = word.starts_with('-') || word.starts_with('@');
    if (!is_option || word.starts_with("--module=")) break;
    const bool has_value = std::ranges::find(value_options, word) != value_options.end();
    words = words.subspan(std::min<size_t>(has_value ? 2 : 1, words.size()));
  }
  return words;
}

// Empty if the launcher is not one that we know, or names no program.
Words AfterLauncher(Words command) {
  const std::string_view launcher = os::FileName(command.front());
  Words rest = command.subspan(1);
  if (launcher == "java") return SkipOptions(rest, kJavaValueOptions);
  if (launcher != "dotnet") return {};
  if (!rest.empty() && rest.front() == "exec") rest = rest.subspan(1);
  rest = SkipOptions(rest, kDotnetValueOptions);
  // Anything else is a command of the SDK, such as `dotnet build`.
  const bool is_assembly =
      !rest.empty() && (rest.front().ends_with(".dll") || rest.front().ends_with(".exe"));
  return is_assembly ? rest : Words();
}

}  // namespace

std::string ProgramAndArguments(const Target& target) {
  if (target.command.empty()) return target.status.name;
  Words words = AfterLauncher(target.command);
  if (words.empty()) words = target.command;
  // A long folder would push the file's name off the screen. A module's slash is no folder.
  const std::string_view program = words.front();
  const bool is_path = program.starts_with('/') || program.starts_with('.') ||
                       program.ends_with(".jar") || program.ends_with(".dll");
  std::string text(is_path ? os::FileName(program) : program);
  for (const std::string& argument : words.subspan(1)) text.append(" ").append(argument);
  return text;
}

bool MatchesCommand(const std::string& glob, const std::vector<std::string>& command) {
  const auto matches = [&](const std::string& text) {
    return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
  };
  std::string whole;
  for (const std::string& word : command) {
    if (matches(word) || matches(std::string(os::FileName(word)))) return true;
    whole.append(whole.empty() ? "" : " ").append(word);
  }
  return matches(whole);
}

std::string ProgramName(const Target& target) {
  if (target.command.empty()) return target.status.name;
  const Words words = AfterLauncher(target.command);
  std::string_view name = os::FileName(words.empty() ? target.command.front() : words.front());
  for (const std::string_view ending : {".jar", ".war", ".java", ".dll", ".exe"}) {
    if (name.ends_with(ending)) name.remove_suffix(ending.size());
  }
  return std::string(name);
}

std::string UserName(uid_t uid) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings;
  getpwuid_r(uid, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(uid);
}

}  // namespace hotwick::attach
