#include "agent/probe/ledger.h"

#include <algorithm>
#include <array>
#include <utility>

#include "agent/probe/near_names.h"
#include "agent/probe/patterns.h"
#include "agent/probe/state.h"
#include "agent/signal/handler.h"
#include "base/flat_map.h"
#include "base/hash.h"
#include "base/mutex.h"

namespace hotwick::agent::probes {
namespace {

using wire::NoticeKind;

constexpr size_t kMaxSentences = 2048;

struct Pattern {
  NameText plain;  // Without type arguments.
  bool matched = false;
  NearNames near;
};

struct Ledger : base::PageAllocated {
  std::span<Pattern> patterns() { return {all_patterns.data(), Plan().pattern_count}; }

  template <typename Record>
  bool Queue(const Record& record, std::string_view tail, std::string_view more_tail) {
    const size_t size = sizeof(record) + tail.size() + more_tail.size();
    const wire::RecordHeader header{static_cast<uint32_t>(size), Record::kType};
    const size_t before = queued.size();
    if (queued.Append(wire::BytesOf(header)) && queued.Append(wire::BytesOf(record)) &&
        queued.Append(tail) && queued.Append(more_tail)) {
      return true;
    }
    queued.Truncate(before);
    return false;
  }

  void Notice(NoticeKind kind, uint32_t number, std::string_view subject = {},
              std::string_view text = {}) {
    subject = base::Head(subject, wire::kMaxNameBytes);
    const wire::NoticeRecord record{kind, 0, static_cast<uint16_t>(subject.size()), number};
    if (!Queue(record, subject, base::Head(text, wire::kMaxNameBytes))) ++left_out;
  }

  void NoticeOnce(NoticeKind kind, std::string_view subject, std::string_view text) {
    const uint64_t key = base::HashText(text, base::HashText(subject)) | 1;
    if (said.Find(key) != nullptr) return;
    if (said.Put(key, true) == nullptr) {
      ++left_out;
    } else {
      Notice(kind, 0, subject, text);
    }
  }

  // Marks each pattern for which `test` holds.
  template <typename Test>
  bool Match(Test test) {
    bool any = false;
    for (uint32_t index = 0; index < patterns().size(); ++index) {
      if (!test(index)) continue;
      any = true;
      if (!std::exchange(all_patterns[index].matched, true)) Notice(NoticeKind::kMatched, index);
    }
    return any;
  }

  std::array<Pattern, wire::kMaxPatterns> all_patterns;
  base::FlatMap<uint16_t> sites{wire::kMaxSites};  // Indexes, by the hash of the name.
  base::FlatMap<bool> said{kMaxSentences};
  base::Array<char> queued{kMaxQueuedBytes};
  uint32_t left_out = 0;
};

constinit base::Mutex g_mutex;
constinit Ledger* g_ledger = nullptr;

// A runtime's callback may come after the session, and then gets a zero.
template <typename Use>
auto WithLedger(Use use) {
  const base::Mutex::Lock lock(g_mutex);
  using Answer = decltype(use(*g_ledger));
  return g_ledger == nullptr ? Answer() : use(*g_ledger);
}

template <typename Test>
bool AnyPattern(Test test) {
  return WithLedger([&](Ledger& ledger) { return std::ranges::any_of(ledger.patterns(), test); });
}

bool IsLog() { return Plan().kind == wire::ProbeKind::kLog; }

}  // namespace

bool OpenLedger() {
  auto* ledger = new Ledger;
  if (ledger == nullptr) return false;
  for (size_t index = 0; index < ledger->patterns().size(); ++index) {
    const std::string_view pattern = Plan().patterns[index].view();
    ledger->all_patterns[index].plain =
        IsLog() ? NameText().Append(pattern) : WithoutTypeArguments(pattern);
  }
  const base::Mutex::Lock lock(g_mutex);
  g_ledger = ledger;
  return true;
}

void CloseLedger() {
  const base::Mutex::Lock lock(g_mutex);
  delete std::exchange(g_ledger, nullptr);
}

void AddNotice(NoticeKind kind, uint32_t number, std::string_view subject, std::string_view text) {
  WithLedger([&](Ledger& ledger) { ledger.Notice(kind, number, subject, text); });
}

void AddNearNames() {
  WithLedger([](Ledger& ledger) {
    for (uint32_t index = 0; index < ledger.patterns().size(); ++index) {
      if (ledger.all_patterns[index].matched) continue;
      for (const NearNames::Entry& entry : ledger.all_patterns[index].near.entries()) {
        ledger.Notice(NoticeKind::kNearName, index, entry.name.view());
      }
    }
  });
}

void TakeQueued(base::Array<char>& records) {
  WithLedger([&](Ledger& ledger) {
    const wire::NoticeRecord too_many{NoticeKind::kTooMany, 0, 0, ledger.left_out};
    if (ledger.left_out != 0 && ledger.Queue(too_many, {}, {})) ledger.left_out = 0;
    ledger.queued.Swap(records);
  });
}

bool MayMatchType(std::string_view type) {
  const NameText plain = WithoutTypeArguments(type);
  return AnyPattern([&](const Pattern& pattern) {
    return PatternMayMatchMemberOf(pattern.plain.view(), plain.view());
  });
}

bool Matches(std::string_view name) {
  const NameText plain = WithoutTypeArguments(name);
  return WithLedger([&](Ledger& ledger) {
    return ledger.Match([&](size_t index) {
      return PatternMatches(ledger.all_patterns[index].plain.view(), plain.view());
    });
  });
}

bool MatchesInstantiation(std::string_view name) {
  return std::ranges::any_of(
      std::span(Plan().patterns).first(Plan().pattern_count),
      [&](const auto& pattern) { return PatternMatchesInstantiation(pattern.view(), name); });
}

bool MatchesFile(std::string_view path) {
  return WithLedger([&](Ledger& ledger) {
    return ledger.Match(
        [&](size_t index) { return PathMatches(Plan().patterns[index].view(), path); });
  });
}

SiteId AddSite(std::string_view name, std::string_view source_file, SiteId instance_of) {
  name = base::Head(name, wire::kMaxNameBytes);
  return WithLedger([&](Ledger& ledger) {
    const auto id_of = [](uint32_t index) {
      return static_cast<SiteId>(g_state.last_generation << State::kIndexBits | index);
    };
    const uint64_t key = base::HashText(name) | 1;
    if (const uint16_t* known = ledger.sites.Find(key)) return id_of(*known);
    const auto index = static_cast<uint16_t>(ledger.sites.size());
    if (!ledger.sites.full() && g_state.shards[index] == nullptr) {
      g_state.shards[index] = static_cast<SiteShards*>(base::AllocatePages(sizeof(SiteShards)));
    }
    const wire::SiteRecord record{
        index, instance_of == SiteId::kNone ? wire::kNoSite : IndexOf(instance_of),
        static_cast<uint32_t>(name.size())};
    if (ledger.sites.Put(key, index) == nullptr || g_state.shards[index] == nullptr ||
        !ledger.Queue(record, name, base::Head(source_file, wire::kMaxNameBytes))) {
      ledger.sites.Erase(key);
      ++ledger.left_out;
      return SiteId::kNone;
    }
    g_state.site_count.store(index + 1);
    return id_of(index);
  });
}

void Refuse(std::string_view name, std::string_view why) {
  WithLedger([&](Ledger& ledger) { ledger.NoticeOnce(NoticeKind::kRefused, name, why); });
}

void Note(std::string_view sentence) {
  WithLedger([&](Ledger& ledger) { ledger.NoticeOnce(NoticeKind::kNote, {}, sentence); });
}

void ExpectLater() {
  WithLedger([](Ledger& ledger) { ledger.NoticeOnce(NoticeKind::kWaiting, {}, {}); });
}

void Armed() {
  AddNearNames();
  AddNotice(NoticeKind::kArmed);
  g_handler.lanes.RingBell();
}

bool WantsNearNames() {
  return AnyPattern([](const Pattern& pattern) { return !pattern.matched; });
}

bool IsNearType(std::string_view type) {
  const NameText plain = WithoutTypeArguments(type);
  return AnyPattern([&](const Pattern& pattern) {
    return !pattern.matched && (IsLog() || IsNearTypeOf(pattern.plain.view(), plain.view()));
  });
}

void OfferName(std::string_view name) {
  const NameText plain = IsLog() ? NameText().Append(name) : WithoutTypeArguments(name);
  WithLedger([&](Ledger& ledger) {
    for (Pattern& pattern : ledger.patterns()) {
      if (pattern.matched) continue;
      pattern.near.Offer(pattern.plain.view(), plain.view(), IsLog() ? '/' : '.');
    }
  });
}

}  // namespace hotwick::agent::probes
