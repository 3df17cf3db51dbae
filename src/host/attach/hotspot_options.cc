#include "host/attach/hotspot_options.h"

#include <cctype>
#include <utility>

namespace hotwick::attach {
namespace {

// An argument file may name an options file, which may name a flags file.
constexpr int kMaxNesting = 3;
// Files that name each other many times would otherwise be read without end.
constexpr int kMaxFiles = 64;

bool RemovePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

class OptionScanner {
 public:
  explicit OptionScanner(const OptionFileReader& read_file) : read_file_(read_file) {}

  void Scan(const std::vector<std::string>& words, int depth = 0, const std::string& prefix = {}) {
    for (const std::string& word : words) Apply(prefix + word, depth);
  }
  const HotSpotOptions& options() const { return options_; }

 private:
  void Apply(std::string_view option, int depth) {
    RemovePrefix(option, "-J");  // As javac and the other tools take them.
    if (option == "-XX:+DisableAttachMechanism") options_.attach_disabled = true;
    if (option == "-XX:-DisableAttachMechanism") options_.attach_disabled = false;
    if (option == "-Xrs" || option == "-XX:+ReduceSignalUsage") options_.reduced_signals = true;
    if (option == "-XX:-ReduceSignalUsage") options_.reduced_signals = false;
    if (option == "-XX:-UseNotificationThread") options_.notification_thread = false;
    if (option == "-XX:-EnableDynamicAgentLoading") options_.dynamic_agents = false;
    if (option == "-XX:+EnableDynamicAgentLoading") options_.dynamic_agents = true;
    if (RemovePrefix(option, "-XX:Flags=")) {
      Include(std::string(option), depth, "-XX:");
    } else if (RemovePrefix(option, "-XX:VMOptionsFile=") ||
               (!option.starts_with("@@") && RemovePrefix(option, "@"))) {
      Include(std::string(option), depth, {});
    }
  }

  void Include(const std::string& path, int depth, const std::string& prefix) {
    if (depth == kMaxNesting) return;
    if (const auto content = ++files_ <= kMaxFiles ? read_file_(path) : std::nullopt) {
      Scan(SplitJavaOptions(*content), depth + 1, prefix);
    } else {
      options_.unread_file = path;
    }
  }

  const OptionFileReader& read_file_;
  HotSpotOptions options_;
  int files_ = 0;
};

}  // namespace

std::vector<std::string> SplitJavaOptions(std::string_view text) {
  std::vector<std::string> words;
  std::string word;
  char closing = '\0';  // Of a quotation or a comment.
  for (const char letter : text) {
    if (closing != '\0') {
      if (letter != closing && closing != '\n') word += letter;
      if (letter == closing || letter == '\n') closing = '\0';
    } else if (letter == '"' || letter == '\'') {
      closing = letter;
    } else if (letter == '#' && word.empty()) {
      closing = '\n';
    } else if (std::isspace(static_cast<unsigned char>(letter)) == 0) {
      word += letter;
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

HotSpotOptions ReadHotSpotOptions(const std::vector<std::string>& command,
                                  const std::map<std::string, std::string>& environment,
                                  const OptionFileReader& read_file) {
  OptionScanner scanner(read_file);
  const auto scan_variable = [&](const char* name) {
    const auto found = environment.find(name);
    if (found != environment.end()) scanner.Scan(SplitJavaOptions(found->second));
  };
  // The last one wins.
  scan_variable("JAVA_TOOL_OPTIONS");
  scan_variable("JDK_JAVA_OPTIONS");
  scanner.Scan(command);
  scan_variable("_JAVA_OPTIONS");
  return scanner.options();
}

}  // namespace hotwick::attach
