#include "cli/daemon/toml_section.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "cli/units.h"

namespace hotwick::cli {
namespace {

[[noreturn]] void Refuse(const toml::node& node, std::string_view key, std::string_view what) {
  throw TomlProblem{node.source().begin.line, fmt::format("{} must be {}", key, what)};
}

const std::string& TextOf(const toml::node& node, std::string_view key) {
  if (!node.is_string()) Refuse(node, key, "a text in quotes");
  const std::string& text = node.as_string()->get();
  if (text.find('\0') != std::string::npos) Refuse(node, key, "a text without NUL");
  return text;
}

void Flatten(const toml::table& table, const std::string& prefix,
             std::map<std::string, std::string>& values) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (node.is_table()) {
      Flatten(*node.as_table(), name + ".", values);
    } else {
      values[name] = TextOf(node, name);
    }
  }
}

// The parser follows each dot of a key with a call of its own, and has no limit for those.
void CheckDepth(std::string_view text) {
  constexpr ptrdiff_t kMostDots = 200;
  for (size_t line = 1; !text.empty(); ++line) {
    const std::string_view start = text.substr(0, text.find('\n'));
    if (std::ranges::count(start, '.') > kMostDots)
      throw TomlProblem{line, fmt::format("a line may have {} dots", kMostDots)};
    text.remove_prefix(std::min(start.size() + 1, text.size()));
  }
}

}  // namespace

struct TomlSection::Node {
  std::shared_ptr<const toml::table> root;
  const toml::table& table;
  std::string place;  // As in " in [otlp]".
};

TomlSection::TomlSection(std::shared_ptr<const Node> node, const Keys& known)
    : node_(std::move(node)) {
  std::optional<TomlProblem> first;
  for (const auto& [key, value] : node_->table) {
    const size_t line = key.source().begin.line;
    if (std::ranges::count(known, key.str()) != 0 || (first && first->line <= line)) continue;
    first = {line, fmt::format("unknown key '{}'{}: the keys are {}", key.str(), node_->place,
                               fmt::join(known, ", "))};
  }
  if (first) throw TomlProblem(*first);
}

TomlSection TomlSection::Parse(std::string_view text, const Keys& known) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw TomlProblem{1, "it is UTF-16: save it as UTF-8"};
  CheckDepth(text);
  try {
    const auto root = std::make_shared<const toml::table>(toml::parse(text));
    return {std::make_shared<const Node>(Node{root, *root}), known};
  } catch (const toml::parse_error& error) {
    throw TomlProblem{error.source().begin.line, std::string(error.description())};
  }
}

std::optional<TomlSection> TomlSection::Table(std::string_view key, const Keys& known) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_table()) Refuse(*node, key, fmt::format("a table, under [{}]", key));
  return TomlSection(std::make_shared<const Node>(
                         Node{node_->root, *node->as_table(), fmt::format(" in [{}]", key)}),
                     known);
}

std::vector<TomlSection> TomlSection::Tables(std::string_view key, const Keys& known) const {
  std::vector<TomlSection> sections;
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return sections;
  if (!node->is_array_of_tables()) Refuse(*node, key, fmt::format("written as [[{}]]", key));
  for (const toml::node& each : *node->as_array()) {
    sections.push_back({std::make_shared<const Node>(
                            Node{node_->root, *each.as_table(), fmt::format(" in [[{}]]", key)}),
                        known});
  }
  return sections;
}

bool TomlSection::has(std::string_view key) const { return node_->table.contains(key); }

void TomlSection::Take(std::string_view key, std::string& value, bool may_be_empty) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return;
  value = TextOf(*node, key);
  if (value.empty() && !may_be_empty) Refuse(*node, key, "left out rather than empty");
}

void TomlSection::Take(std::string_view key, bool& value) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return;
  if (!node->is_boolean()) Refuse(*node, key, "true or false");
  value = node->as_boolean()->get();
}

void TomlSection::TakeList(std::string_view key, std::string& value) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr || !node->is_array()) return Take(key, value);
  value.clear();
  for (const toml::node& each : *node->as_array())
    value.append(value.empty() ? "" : ",").append(TextOf(each, key));
  if (value.empty()) Refuse(*node, key, "left out rather than empty");
}

void TomlSection::Take(std::string_view key, std::map<std::string, std::string>& values) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return;
  if (!node->is_table()) Refuse(*node, key, R"(a table, as { team = "shop" } is)");
  Flatten(*node->as_table(), "", values);
}

void TomlSection::TakeNumber(std::string_view key, size_t& value, int64_t lowest,
                             int64_t highest) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return;
  const int64_t number = node->is_integer() ? node->as_integer()->get() : lowest - 1;
  if (number < lowest || number > highest)
    Refuse(*node, key, fmt::format("a whole number from {} to {}", lowest, highest));
  value = number;
}

void TomlSection::TakeSize(std::string_view key, uint64_t& value, std::string_view lowest,
                           std::string_view highest) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return;
  const auto size = ParseSize(node->is_integer() ? std::to_string(node->as_integer()->get())
                                                 : node->value_or(std::string()));
  if (!size || *size < *ParseSize(lowest) || *size > *ParseSize(highest)) {
    Refuse(*node, key, fmt::format(R"(a size from "{}" to "{}")", lowest, highest));
  }
  value = *size;
}

void TomlSection::TakeDuration(std::string_view key, std::chrono::nanoseconds& value,
                               std::string_view lowest, std::string_view highest) const {
  const toml::node* node = node_->table.get(key);
  if (node == nullptr) return;
  const auto duration = ParseDuration(node->value_or(std::string()));
  if (!duration || *duration < *ParseDuration(lowest) || *duration > *ParseDuration(highest)) {
    Refuse(*node, key, fmt::format(R"(a duration from "{}" to "{}")", lowest, highest));
  }
  value = *duration;
}

void TomlSection::Require(std::string_view key, const Status& status) const {
  if (status) return;
  const toml::node* node = node_->table.get(key);
  throw TomlProblem{(node != nullptr ? *node : node_->table).source().begin.line,
                    fmt::format("{}: {}", key, status.error().message)};
}

}  // namespace hotwick::cli
