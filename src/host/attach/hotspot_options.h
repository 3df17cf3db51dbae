#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotwick::attach {

// What a JVM's options say of attaching to it.
struct HotSpotOptions {
  bool attach_disabled = false;
  bool reduced_signals = false;  // -Xrs
  bool notification_thread = true;
  bool dynamic_agents = true;
  std::string unread_file;  // A file of options that could not be read, if any.
};

using OptionFileReader = std::function<std::optional<std::string>(const std::string& path)>;

// Looks wherever the launcher and the JVM do. A program's own arguments count too, since they
// cannot be told apart under every launcher, and a needless refusal is the lesser harm.
HotSpotOptions ReadHotSpotOptions(const std::vector<std::string>& command,
                                  const std::map<std::string, std::string>& environment,
                                  const OptionFileReader& read_file);

// Splits at white space, and honours quotes and # comments.
std::vector<std::string> SplitJavaOptions(std::string_view text);

}  // namespace hotwick::attach
