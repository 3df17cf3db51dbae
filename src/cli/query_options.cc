#include "cli/query_options.h"

#include <algorithm>
#include <tuple>

#include "cli/units.h"

namespace hotwick::cli {
namespace {

Result<store::Condition> ParseCondition(const std::string& text) {
  const size_t equals = text.find('=');
  const bool negated = equals != std::string::npos && equals != 0 && text[equals - 1] == '!';
  const std::string key = text.substr(0, negated ? equals - 1 : equals);
  if (equals == std::string::npos || key.empty())
    return Fail("'{}' is not KEY=VALUE or KEY!=VALUE, as version=2 is", text);
  return store::Condition{key, text.substr(equals + 1), negated};
}

// The opposite of each condition on the last one's key.
Result<store::Query> Others(store::Query query) {
  const store::Condition last = query.where.back();
  for (store::Condition& condition : query.where) {
    if (condition.key != last.key) continue;
    if (condition.negated != last.negated)
      return Fail("{} has both = and !=: say what to compare with --before-where", last.key);
    condition.negated = !condition.negated;
  }
  return query;
}

// The end that `before` lacks makes it as long as this range, and does not lead into that.
void FillRange(uint64_t from_ns, uint64_t to_ns, store::Query& before) {
  const uint64_t length_ns = std::max(to_ns, from_ns) - from_ns;
  const uint64_t start_ns = before.from_ns.value_or(0);
  if (!before.to_ns)
    before.to_ns = std::min(start_ns + length_ns, start_ns < from_ns ? from_ns : UINT64_MAX);
  if (!before.from_ns) before.from_ns = *before.to_ns - std::min(*before.to_ns, length_ns);
}

}  // namespace

Result<store::Query> QueryWords::Parse(const std::string& prefix, uint64_t now_ns) const {
  store::Query query;
  for (const auto& [name, text, moment] :
       {std::tuple("from", &from, &query.from_ns), std::tuple("to", &to, &query.to_ns)}) {
    if (text->empty()) continue;
    const Result<uint64_t> parsed = ParseMoment(*text, now_ns);
    if (!parsed) return Fail("{}{}: {}", prefix, name, parsed.error().message);
    *moment = *parsed;
  }
  if (query.to_ns && *query.to_ns <= query.from_ns.value_or(0))
    return Fail("{0}to must be later than {0}from", prefix);
  for (const std::string& text : where) {
    Result<store::Condition> condition = ParseCondition(text);
    if (!condition) return Fail("{}where: {}", prefix, condition.error().message);
    query.where.push_back(std::move(*condition));
  }
  return query;
}

void BaselineOptions::Declare(Options& options) {
  options.AddTexts("--before-where", words_.where, "KEY=VALUE",
                   "Compare with the processes that have this label instead (default: those that "
                   "fail the last --where)");
  options.AddText("--before-from", words_.from, "TIME",
                  "Compare with the time from this moment on (default, without --where: the time "
                  "just before --from)");
  options.AddText("--before-to", words_.to, "TIME",
                  "Where that ends (default: it is as long as the other)");
}

Result<store::Query> BaselineOptions::Of(const store::Query& after, uint64_t now_ns) const {
  if (!given() && !after.where.empty()) return Others(after);
  if (!given() && !after.from_ns) {
    return Fail(
        "say what to compare: --where version=2 sets that against the others, and --from -1h "
        "against the hour before");
  }
  Result<store::Query> changes = words_.Parse("--before-", now_ns);
  if (!changes) return changes;
  store::Query before = after;
  std::erase_if(before.where, [&](const store::Condition& condition) {
    return std::ranges::count(changes->where, condition.key, &store::Condition::key) != 0;
  });
  before.where.insert(before.where.end(), changes->where.begin(), changes->where.end());
  if (!given()) changes->to_ns = after.from_ns;
  if (!changes->from_ns && !changes->to_ns) return before;
  before.from_ns = changes->from_ns;
  before.to_ns = changes->to_ns;
  if (after.from_ns) FillRange(*after.from_ns, after.to_ns.value_or(now_ns), before);
  const bool overlap = before.from_ns.value_or(0) < after.to_ns.value_or(UINT64_MAX) &&
                       after.from_ns.value_or(0) < before.to_ns.value_or(UINT64_MAX);
  // Samples on both sides would hide a change.
  if (overlap && changes->where.empty())
    return Fail("the two times overlap: part them with --from and --before-to");
  return before;
}

}  // namespace hotwick::cli
