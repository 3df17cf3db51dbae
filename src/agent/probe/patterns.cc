#include "agent/probe/patterns.h"

#include <algorithm>

#include "agent/probe/glob.h"

namespace hotwick::agent {
namespace {

// Which lists of type arguments stay: the last one, if the name ends with it, and the others.
struct Kept {
  bool of_type = false;
  bool of_method = false;
};

bool OpensArguments(std::string_view name, size_t at) {
  if (name[at] != '<' || at == 0) return false;
  const std::string_view rest = base::Tail(name, at);
  return std::string_view(".<$+").find(name[at - 1]) == std::string_view::npos &&
         !rest.starts_with("<init>") && !rest.starts_with("<clinit>");
}

size_t EndOfArguments(std::string_view name, size_t at) {
  for (size_t depth = 0; at < name.size(); ++at) {
    if (name[at] == '<') ++depth;
    if (name[at] == '>' && --depth == 0) return at + 1;
  }
  return at;
}

NameText Reduce(std::string_view name, Kept kept, Kept* found = nullptr) {
  NameText reduced;
  for (size_t at = 0; at < name.size();) {
    size_t end = at + 1;
    bool keep = true;
    if (OpensArguments(name, at)) {
      end = EndOfArguments(name, at);
      const auto part = end == name.size() ? &Kept::of_method : &Kept::of_type;
      keep = kept.*part;
      if (found != nullptr) found->*part = true;
    }
    for (; keep && at < end; ++at) {
      if (name[at] != ' ') reduced.Append(name[at]);
    }
    at = end;
  }
  return reduced;
}

bool MatchesAnEnding(std::string_view pattern, std::string_view name, bool prefix_only) {
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const bool begins_part = at == 0 || (name[at - 1] == '.' && depth == 0);
    if (begins_part && GlobMatches(pattern, base::Tail(name, at), prefix_only)) return true;
    depth += (name[at] == '<' ? 1 : 0) - (name[at] == '>' ? 1 : 0);
  }
  return false;
}

bool IsSeparator(char letter) { return letter == '/' || letter == '\\'; }

}  // namespace

NameText WithoutTypeArguments(std::string_view name) { return Reduce(name, {}); }

bool PatternMatches(std::string_view pattern, std::string_view name) {
  return MatchesAnEnding(pattern, name, false);
}

bool PatternMayMatchMemberOf(std::string_view pattern, std::string_view type) {
  // "work" and ".ctor" name no type at all.
  if (pattern.find('.', 1) == std::string_view::npos) return true;
  return MatchesAnEnding(pattern, NameText().Append(type).Append('.').view(), true);
}

bool PatternMatchesInstantiation(std::string_view pattern, std::string_view name) {
  Kept given;
  const NameText whole = Reduce(pattern, {true, true}, &given);
  return PatternMatches(whole.view(), Reduce(name, given).view());
}

bool PathMatches(std::string_view wanted, std::string_view path) {
  if (wanted.size() > path.size()) std::swap(wanted, path);
  const size_t start = path.size() - wanted.size();
  return !wanted.empty() && (start == 0 || IsSeparator(path[start - 1])) &&
         std::ranges::equal(wanted, base::Tail(path, start), [](char one, char other) {
           return one == other || (IsSeparator(one) && IsSeparator(other));
         });
}

}  // namespace hotwick::agent
