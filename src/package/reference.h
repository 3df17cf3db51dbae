#pragma once

// The CLI's commands and options as data, taken from what each command declares to its parser.

#include <cstdint>
#include <string>
#include <vector>

namespace hotwick::package {

// What a shell can offer for an argument's value.
enum class Value : uint8_t { kNone, kText, kFile, kFolder, kProcess, kChoice, kChoiceList };

struct Argument {
  std::vector<std::string> names;  // "-o" and "--output". A positional one has none.
  std::string placeholder;
  std::string help;
  Value value = Value::kNone;
  std::vector<std::string> choices;
  bool repeats = false;
  bool value_is_optional = false;
};

struct Reference {
  std::string name;  // "fleet report", or empty for hotwick itself.
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Argument> options;
  std::vector<Argument> positionals;
  std::string launch_help;  // Empty unless a command may follow "--".
  std::vector<Reference> commands;

  std::string LastWord() const { return name.substr(name.rfind(' ') + 1); }
  // Itself and all below it, each before its own commands.
  std::vector<const Reference*> Flatten() const;
};

Reference DescribeCli();

// The start of a help text, for a menu of one line for each item.
std::string Brief(const std::string& help);

}  // namespace hotwick::package
