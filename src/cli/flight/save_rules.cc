#include "cli/flight/save_rules.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

#include "cli/units.h"
#include "host/probe/arguments.h"

namespace hotwick::cli {
namespace {

using recorder::SaveRule;
using Kind = SaveRule::Kind;

struct Subject {
  std::string_view word;
  Kind kind;
  std::string_view example;
};

constexpr auto kSubjects = std::to_array<Subject>({
    {"cpu", Kind::kCpu, "'cpu>80% for 10s'"},
    {"heap", Kind::kHeap, "'heap>90%' or 'heap>2GB for 1m'"},
    {"rss", Kind::kRss, "'rss>90%' or 'rss>2GB for 1m'"},
    {"gc", Kind::kGc, "'gc>200ms'"},
    {"pause", Kind::kPause, "'pause>200ms'"},
    {"exception", Kind::kException, "'exception *TimeoutException'"},
    {"call", Kind::kCall, "'call Cart.total>50ms'"},
});

constexpr std::string_view kSpaces = " \t\r\n";
constexpr double kMostCpuPercent = 100'000;

std::string_view Trim(std::string_view text, std::string_view junk = kSpaces) {
  text.remove_prefix(std::min(text.find_first_not_of(junk), text.size()));
  return text.substr(0, text.find_last_not_of(junk) + 1);
}

std::string Lower(std::string_view text) {
  std::string lower;
  for (const unsigned char letter : text) lower += static_cast<char>(std::tolower(letter));
  return lower;
}

// "200 ms" is one amount, and "1 0s" is none.
std::string AsAmount(std::string_view text) {
  text = Trim(text);
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string_view unit = Trim(text.substr(digits));
  if (unit.find_first_of("0123456789.") == 0) return std::string(text);
  return std::string(text.substr(0, digits)).append(unit);
}

Result<uint64_t> ParseTime(std::string_view text) {
  const auto duration = ParseDuration(AsAmount(text));
  if (!duration) return duration.error();
  return static_cast<uint64_t>(duration->count());
}

Status ReadShare(std::string_view amount, SaveRule& rule) {
  double percent = 0;
  const char* last = amount.data() + amount.size() - 1;
  const auto [end, error] = std::from_chars(amount.data(), last, percent, std::chars_format::fixed);
  if (error != std::errc() || end != last || !(percent >= 0))
    return Fail("'{}' is not a share", amount);
  if (rule.kind == Kind::kCpu ? percent > kMostCpuPercent : percent >= 100) {
    return Fail("it can never be above {}", amount);
  }
  rule.above = static_cast<uint64_t>(std::llround(percent * wire::kWholeShare / 100));
  rule.is_share = true;
  return {};
}

Status ReadLevel(std::string_view text, SaveRule& rule) {
  const std::string amount = AsAmount(text);
  if (amount.ends_with('%')) return ReadShare(amount, rule);
  if (rule.kind == Kind::kCpu) return Fail("'{}' is not a share of a core", amount);
  const auto bytes = ParseSize(amount);
  if (!bytes || std::isdigit(static_cast<unsigned char>(amount.back())) != 0) {
    return Fail("'{}' is neither a share nor a size with its unit", amount);
  }
  rule.above = *bytes;
  return {};
}

// What follows the '>'.
Status ReadThreshold(std::string_view text, SaveRule& rule) {
  const bool is_level = rule.kind <= Kind::kRss;
  if (text.starts_with('=')) return Fail("only '>' compares");
  if (const size_t word = Lower(text).find("for"); word != std::string::npos) {
    if (!is_level) return Fail("'for' is for the levels of cpu, heap and rss");
    const auto lasting = ParseTime(text.substr(word + 3));
    if (!lasting) return Fail("'{}' is not a duration", Trim(text.substr(word + 3)));
    rule.for_ns = *lasting;
    text = text.substr(0, word);
  }
  if (Trim(text).empty()) return Fail("nothing follows '>'");
  if (is_level) return ReadLevel(text, rule);
  const auto duration = ParseTime(text);
  if (!duration) return Fail("'{}' is not a duration", Trim(text));
  rule.above = *duration;
  return {};
}

// What follows the subject's word.
Status ReadRest(std::string_view rest, SaveRule& rule) {
  if (rule.kind == Kind::kException || rule.kind == Kind::kCall) {
    rest = Trim(rest);
    if (rest.starts_with(':') || rest.starts_with('=')) rest.remove_prefix(1);
  }
  if (rule.kind == Kind::kException) {
    rule.glob = Trim(rest);
    if (rule.glob.empty()) return Fail("it names no type, and '*' is any");
    const bool is_generic = rule.glob.find('<') != std::string::npos;
    if (is_generic || rule.glob.find_first_of(" \t\r\n,|>=") == std::string::npos) return {};
    return Fail("it takes one type or glob, and --save-when may be repeated");
  }
  // A method's name may have type arguments.
  const size_t sign = rule.kind == Kind::kCall ? rest.rfind('>') : rest.find('>');
  if (sign == std::string_view::npos) {
    return Fail("it has no '>', which a shell takes for itself unless the rule is in quotes");
  }
  const std::string_view name = Trim(rest.substr(0, sign));
  if (rule.kind == Kind::kCall) {
    rule.glob = probe::ToPattern(name);
    if (rule.glob.empty()) return Fail("it names no method");
  } else if (!name.empty() && !(rule.kind == Kind::kGc && Lower(Trim(name, " -_")) == "pause")) {
    return Fail("'{}' does not belong before the '>'", name);
  }
  return ReadThreshold(rest.substr(sign + 1), rule);
}

}  // namespace

Result<SaveRule> ParseSaveRule(std::string_view text) {
  text = Trim(text);
  const auto* const letters_end = std::ranges::find_if_not(
      text, [](unsigned char letter) { return std::isalpha(letter) != 0; });
  const std::string word = Lower({text.begin(), letters_end});
  const auto* const subject = std::ranges::find(kSubjects, word, &Subject::word);
  if (subject == kSubjects.end()) {
    return Fail(
        "--save-when '{}': a rule begins with cpu, heap, rss, gc, pause, exception or call, as in "
        "{}; a crash, running out of memory and SIGQUIT need none",
        text, kSubjects.front().example);
  }
  SaveRule rule{.kind = subject->kind, .text = std::string(text)};
  if (const Status read = ReadRest(text.substr(word.size()), rule); !read) {
    return Fail("--save-when '{}': {}; write it as {}", text, read.error().message,
                subject->example);
  }
  return rule;
}

}  // namespace hotwick::cli
