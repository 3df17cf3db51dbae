#include "host/push/clickhouse/fleet_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>

#include "host/push/clickhouse/schema.h"
#include "host/push/clickhouse/sums.h"
#include "host/push/clickhouse/survey.h"
#include "host/store/merging.h"

namespace hotwick::push::clickhouse {
namespace {

using analysis::Event;
using recording::kNoStack;

// Beyond this, more samples would narrow no margin that is shown.
constexpr double kEnoughPieces = 200'000;
constexpr uint32_t kNotRead = UINT32_MAX;

struct Row {
  uint64_t stack = 0;
  uint64_t context = 0;
  Amounts amounts;
};

struct KnownContext {
  std::optional<Event> event;
  recording::TimedEvent like;
};

std::string EventCondition(std::vector<Event> events) {
  if (std::ranges::count(events, Event::kLocks) != 0) events.push_back(Event::kLockHolders);
  std::vector<int> numbers(events.size());
  std::ranges::transform(events, numbers.begin(),
                         [](Event event) { return static_cast<int>(event); });
  return numbers.empty() ? "" : fmt::format("WHERE toInt8(e) IN ({})", fmt::join(numbers, ", "));
}

// Adds one service's sums to a recording.
class ServiceReader {
 public:
  ServiceReader(Database& database, store::Query query, recording::Assembler& all)
      : database_(database), query_(std::move(query)), all_(all) {}

  Status Read(const std::vector<Event>& events) {
    // PREWHERE chooses segments before their arrays become rows.
    Status read = database_.Select(
        fmt::format(
            "SELECT s, c, sum(w), sum(n), sum(k), max(l) FROM {} FINAL ARRAY JOIN sum_event AS e, "
            "sum_stack AS s, sum_context AS c, sum_weight AS w, sum_samples AS n, sum_count AS k, "
            "sum_longest AS l PREWHERE {} {} GROUP BY s, c",
            database_.Table(kSegments.name), ConditionOf(query_), EventCondition(events)),
        [&](RowReader& columns) {
          Row& row = rows_.emplace_back();
          uint64_t count = 0;
          columns.Read(row.stack, row.context, row.amounts.weight, row.amounts.samples, count,
                       row.amounts.longest_ns);
          row.amounts.count = static_cast<double>(count);
        });
    // The server's order varies, and ties in a report should not.
    std::ranges::sort(rows_, {}, [](const Row& row) { return std::pair(row.stack, row.context); });
    if (read) read = ReadContexts();
    if (read) read = ReadStacks();
    if (read) AddRows();
    return read;
  }

  uint64_t unnamed() const { return unnamed_; }

 private:
  // Calls `read` once for each id that the table has. Ids go in order, so each request reads only
  // its own part of the table, and as one text, which is parsed much faster than a list.
  template <typename Value, typename Visit>
  Status LookUp(const Table& table, std::string_view columns,
                const std::unordered_map<uint64_t, Value>& wanted, const Visit& read) {
    constexpr size_t kIdsInRequest = 10'000;  // A query may have 256 kB.
    std::vector<uint64_t> ids(wanted.size());
    std::ranges::transform(wanted, ids.begin(), [](const auto& entry) { return entry.first; });
    std::ranges::sort(ids);
    for (std::span<const uint64_t> rest = ids; !rest.empty();) {
      const auto some = rest.first(std::min(rest.size(), kIdsInRequest));
      rest = rest.subspan(some.size());
      Status found = database_.Select(
          fmt::format(
              "SELECT id, {} FROM {} PREWHERE service = {} AND id >= {} AND id <= {} AND id IN "
              "(SELECT toUInt64(arrayJoin(splitByChar(',', '{}'))))",
              columns, database_.Table(table.name), Text(query_.service.value_or("")), some.front(),
              some.back(), fmt::join(some, ",")),
          [&](RowReader& row) {
            uint64_t id = 0;
            row.Read(id);
            read(id, row);
          });
      if (!found) return found;
    }
    return {};
  }

  Status ReadContexts() {
    for (const Row& row : rows_) contexts_.try_emplace(row.context);
    return LookUp(kContexts, "event, thread, texts, label_keys, label_values", contexts_,
                  [&](uint64_t id, RowReader& row) {
                    std::string event;
                    recording::Thread thread;
                    std::vector<std::string> texts;
                    std::vector<std::string> keys;
                    std::vector<std::string> values;
                    row.Read(event, thread.name, texts, keys, values);
                    recording::Require(keys.size() == values.size());
                    recording::LabelSet labels;
                    for (size_t at = 0; at < keys.size(); ++at) labels[keys[at]] = values[at];
                    KnownContext& context = contexts_[id];
                    context.event = analysis::EventNamed(event);
                    context.like.thread = all_.AddThread(thread);
                    context.like.labels = all_.AddLabels(labels);
                    texts.resize(context.like.texts.size());
                    std::ranges::transform(
                        texts, context.like.texts.begin(),
                        [&](const std::string& text) { return all_.AddText(text); });
                  });
  }

  // Stacks come before their frames' names. So that they need not be held, they are first made of
  // numbers that stand for those.
  Status ReadStacks() {
    for (const Row& row : rows_) stacks_.try_emplace(row.stack, kNoStack);
    std::unordered_map<uint64_t, uint32_t> numbers;  // By a frame's id.
    std::vector<recording::StackNode> nodes;
    recording::PrefixIndex<recording::StackNode, &recording::StackNode::frame> tree(nodes);
    std::vector<uint64_t> ids;
    Status read = LookUp(kStacks, "frames", stacks_, [&](uint64_t id, RowReader& row) {
      row.Read(ids);
      uint32_t& stack = stacks_[id];
      if (stack != kNoStack) return;
      for (const uint64_t frame : ids)
        stack = tree.Add(stack, numbers.try_emplace(frame, numbers.size()).first->second);
    });
    if (!read) return read;
    std::vector<uint32_t> frames(numbers.size(), kNotRead);
    if (read = ReadFrames(numbers, frames); !read) return read;

    std::vector<uint32_t> known;
    known.reserve(nodes.size());
    for (const auto [parent, number] : nodes) {
      const uint32_t frame = frames[number] != kNotRead ? frames[number] : AddUnknown();
      known.push_back(all_.AddCall(parent == kNoStack ? kNoStack : known[parent], frame));
    }
    for (auto& [id, stack] : stacks_)
      stack = stack != kNoStack ? known[stack] : all_.AddCall(kNoStack, AddUnknown());
    return {};
  }

  Status ReadFrames(const std::unordered_map<uint64_t, uint32_t>& numbers,
                    std::vector<uint32_t>& frames) {
    return LookUp(
        kFrames, "name, file, line, kind, form, tier, unnamed, inexact, module, build_id, address",
        numbers, [&](uint64_t id, RowReader& row) {
          recording::Frame frame;
          uint8_t kind = 0;
          uint8_t form = 0;
          uint8_t unnamed = 0;
          uint8_t inexact = 0;
          row.Read(frame.name, frame.source_file, frame.line, kind, form, frame.tier, unnamed,
                   inexact, frame.module, frame.build_id, frame.offset);
          frame.kind = std::min(recording::FrameKind{kind}, recording::FrameKind::kType);
          frame.form = std::min(recording::CodeForm{form}, recording::CodeForm::kCompiled);
          frame.unnamed = unnamed != 0;
          frame.inexact = inexact != 0;
          recording::Require(numbers.contains(id));
          frames[numbers.at(id)] = all_.AddFrame(frame);
        });
  }

  uint32_t AddUnknown() {
    ++unnamed_;
    return all_.AddFrame({.name = std::string(recording::kUnknownFrame),
                          .kind = recording::FrameKind::kMarker,
                          .unnamed = true});
  }

  void AddRows() {
    std::map<std::optional<Event>, double> samples;
    for (const Row& row : rows_)
      samples[contexts_[row.context].event] += static_cast<double>(row.amounts.samples);
    for (const Row& row : rows_) {
      KnownContext context = contexts_[row.context];
      if (!context.event) ++unnamed_;
      if (!context.event || store::IsFull(all_)) continue;
      context.like.stack = stacks_[row.stack];
      const double kept = std::min(1.0, kEnoughPieces / std::max(samples[context.event], 1.0));
      AddSum(*context.event, context.like, row.amounts,
             kept * static_cast<double>(row.amounts.samples), all_.recording());
    }
  }

  Database& database_;
  store::Query query_;
  recording::Assembler& all_;
  std::vector<Row> rows_;
  std::unordered_map<uint64_t, KnownContext> contexts_;
  std::unordered_map<uint64_t, uint32_t> stacks_;
  uint64_t unnamed_ = 0;
};

}  // namespace

Result<recording::Recording> ReadFleet(Database& database, const store::Query& query,
                                       const std::vector<Event>& events) {
  if (const Result<Setup> setup = ReadSetup(database); !setup) return setup.error();
  recording::Assembler all;
  const auto services = Survey(database, query, all.recording());
  if (!services) return services.error();
  uint64_t unnamed = 0;
  for (const std::string& service : *services) {
    store::Query narrower = query;
    narrower.service = service;
    ServiceReader reader(database, std::move(narrower), all);
    if (Status read = reader.Read(events); !read) return read.error();
    if (store::IsFull(all))
      return Fail("those sums are too many to hold: choose less with --service, --from and --to");
    unnamed += reader.unnamed();
  }
  recording::Recording recording = all.Finish();
  if (unnamed != 0) {
    recording.integrity = recording::Integrity::kDamaged;
    recording.problem = fmt::format(
        "the database {} lacks some of the stacks, frames or contexts that its segments name",
        database.name());
  }
  return recording;
}

}  // namespace hotwick::push::clickhouse
