#include "host/analysis/short_names.h"

#include <cctype>
#include <vector>

#include "host/analysis/lines.h"
#include "host/os/text.h"

namespace hotwick::analysis {
namespace {

using Method = CallTree::Method;

constexpr std::string_view kCalls = " > ";
constexpr std::string_view kCallsInTheEnd = " > … > ";

// Where the dots are that separate a managed name's parts. The second dot of "..ctor" is not one.
std::vector<size_t> FindSeparators(std::string_view name) {
  std::vector<size_t> dots;
  int depth = 0;
  for (size_t i = 1; i < name.size(); ++i) {
    if (name[i] == '<' || name[i] == '(') ++depth;
    if ((name[i] == '>' || name[i] == ')') && depth > 0) --depth;
    if (name[i] == '.' && depth == 0 && name[i - 1] != '.') dots.push_back(i);
  }
  return dots;
}

// Leaves at least the type and the method.
std::string DropNamespaces(const std::string& name, size_t columns) {
  const std::vector<size_t> dots = FindSeparators(name);
  size_t start = 0;
  for (size_t i = 0; i + 1 < dots.size() && name.size() - start > columns; ++i) start = dots[i] + 1;
  return name.substr(start);
}

std::string UnqualifyTypeArguments(std::string_view name) {
  std::string result;
  int depth = 0;
  for (const char character : name) {
    if (character == '<') ++depth;
    if (character == '>' && depth > 0) --depth;
    if (character == '.' && depth > 0 && !result.ends_with('>')) {
      result.erase(result.find_last_of("<, ") + 1);
    } else {
      result += character;
    }
  }
  return result;
}

// Leaves the last `parts`. What follows a generic type is nested in it, as is a type that the
// compiler named, so those stay too.
std::string DropAllNamespaces(std::string_view qualified, size_t parts) {
  const std::string name = UnqualifyTypeArguments(qualified);
  const std::vector<size_t> dots = FindSeparators(name);
  const size_t generic = name.find('<');
  size_t start = 0;
  for (size_t i = 0; i + parts <= dots.size() && dots[i] + 1 < generic; ++i) start = dots[i] + 1;
  return name.substr(start);
}

// Brackets that follow no identifier, as in "Foo.<init>", hold no type arguments.
std::string DropTypeArguments(const std::string& name) {
  std::string result;
  int depth = 0;
  for (const char character : name) {
    if (depth == 0) {
      const bool opens = character == '<' && !result.empty() &&
                         std::isalnum(static_cast<unsigned char>(result.back())) != 0;
      result += character;
      if (opens) depth = 1;
    } else if (character == '<') {
      ++depth;
    } else if (character == '>' && --depth == 0) {
      result += "…>";
    }
  }
  return depth == 0 ? result : name;
}

// Shortens towards `wanted` by what is least missed, and cuts at `columns`.
std::string Shorten(const Method& method, size_t wanted, size_t columns) {
  constexpr size_t kReadableColumns = 40;
  std::string name = os::TerminalSafe(method.name);
  const bool managed = method.kind == recording::FrameKind::kManaged;
  if (managed && os::Columns(name) > wanted) {
    name = DropNamespaces(UnqualifyTypeArguments(name), wanted);
  }
  if (os::Columns(name) > std::max(wanted, std::min(columns, kReadableColumns))) {
    name = DropTypeArguments(name);
  }
  const std::string line = name.substr(NameWithoutLine(name).size());
  if (managed || line.size() >= columns) return os::KeepEnd(name, columns);
  return os::KeepStart(NameWithoutLine(name), columns - line.size()) + line;
}

}  // namespace

std::string FitName(const Method& method, size_t columns) {
  return Shorten(method, columns, columns);
}

std::string ShortField(std::string_view name) {
  // A few steps are words, as in "class com.shop.Plugin".
  const bool words = name.substr(0, name.find('<')).find(' ') != std::string_view::npos;
  return words ? os::TerminalSafe(name) : DropAllNamespaces(os::TerminalSafe(name), 2);
}

std::string FitType(std::string_view name, size_t columns) {
  std::string type = os::TerminalSafe(name);
  if (os::Columns(type) <= columns) return type;
  type = DropAllNamespaces(type, 1);
  return os::KeepEnd(os::Columns(type) <= columns ? type : DropTypeArguments(type), columns);
}

std::string FitMember(std::string_view name, size_t columns) {
  std::string member = os::TerminalSafe(name);
  return os::Columns(member) <= columns ? member : os::KeepEnd(ShortField(name), columns);
}

std::string FitPath(std::span<const Method> methods, size_t columns) {
  if (methods.size() == 1) return Shorten(methods[0], 0, columns);
  const size_t room = columns - std::min(columns, os::Columns(kCallsInTheEnd));
  const size_t first_columns = os::Columns(Shorten(methods.front(), 0, room / 2));
  std::string tail = Shorten(methods.back(), 0, room - first_columns);
  const std::string first = Shorten(methods.front(), 0, room - os::Columns(tail));
  for (size_t i = methods.size() - 2; i > 0; --i) {
    std::string longer = Shorten(methods[i], 0, columns).append(kCalls).append(tail);
    const size_t joint = os::Columns(i == 1 ? kCalls : kCallsInTheEnd);
    if (os::Columns(first) + joint + os::Columns(longer) > columns) {
      return std::string(first).append(kCallsInTheEnd).append(tail);
    }
    tail = std::move(longer);
  }
  return std::string(first).append(kCalls).append(tail);
}

std::string PoolOf(std::string_view thread_name) {
  const size_t end = thread_name.find_last_not_of("0123456789") + 1;
  return std::string(thread_name.substr(0, end)) + (end < thread_name.size() ? "*" : "");
}

}  // namespace hotwick::analysis
