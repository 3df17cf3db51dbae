#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"

namespace hotwick::cli {

// What a TomlSection throws.
struct TomlProblem {
  size_t line = 0;
  std::string message;
};

// One table of a TOML file. Each Take leaves `value` as it is if the key is absent. Only its source
// sees the parser library, which is slow to compile.
class TomlSection {
 public:
  using Keys = std::vector<std::string_view>;

  static TomlSection Parse(std::string_view text, const Keys& known);

  std::optional<TomlSection> Table(std::string_view key, const Keys& known) const;
  // Of [[key]].
  std::vector<TomlSection> Tables(std::string_view key, const Keys& known) const;

  bool has(std::string_view key) const;
  void Take(std::string_view key, std::string& value, bool may_be_empty = false) const;
  void Take(std::string_view key, bool& value) const;
  // A list of texts, or one text with commas, as one text with commas.
  void TakeList(std::string_view key, std::string& value) const;
  // A table of texts. "a.b = …" has the key "a.b".
  void Take(std::string_view key, std::map<std::string, std::string>& values) const;
  // Their bounds are spelled as their values are.
  void TakeNumber(std::string_view key, size_t& value, int64_t lowest, int64_t highest) const;
  void TakeSize(std::string_view key, uint64_t& value, std::string_view lowest,
                std::string_view highest) const;
  void TakeDuration(std::string_view key, std::chrono::nanoseconds& value, std::string_view lowest,
                    std::string_view highest) const;

  // Throws unless it is a success, at the key's line or else the table's.
  void Require(std::string_view key, const Status& status) const;

 private:
  struct Node;

  TomlSection(std::shared_ptr<const Node> node, const Keys& known);

  std::shared_ptr<const Node> node_;
};

}  // namespace hotwick::cli
