#include "host/export/html_waits.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "host/analysis/lines.h"
#include "host/analysis/throws.h"
#include "host/analysis/waits.h"
#include "host/export/html_json.h"

namespace hotwick::exports {
namespace {

using html::First;
using html::List;
using html::Text;
using recording::EventKind;
using recording::Recording;
using recording::TimedEvent;

constexpr size_t kMostSites = 500;
constexpr size_t kMostOfASite = 3;  // Holders.
constexpr size_t kMostTexts = 12;   // Messages or catchers of a site.
constexpr size_t kMostDeadlocks = 10;
constexpr size_t kDeadlockFrames = 6;

// The members of a `Where`.
std::string WhereJson(uint32_t process, const recording::Frame& frame) {
  return fmt::format(R"("process":{},"method":{},"file":{},"line":{})", process,
                     Text(analysis::NameWithoutLine(frame.name)), Text(frame.source_file),
                     frame.line);
}

// The members of a `CallSite`.
std::string SiteJson(const analysis::EventSite& site) {
  return fmt::format(R"({},"via":{})", WhereJson(site.process, *site.place),
                     Text(site.via == nullptr ? "" : analysis::NameWithoutLine(site.via->name)));
}

// What tells the rows of one site apart.
std::string_view TypeOf(const analysis::WallSite& site) { return NameOf(site.state); }
std::string_view TypeOf(const auto& site) { return site.type; }

// Finds an event's row among a survey's sites.
class Rows {
 public:
  Rows(const Recording& recording, const auto& sites) : index_(recording) {
    std::map<uint32_t, uint32_t> some_thread;  // By process.
    for (uint32_t thread = 0; thread < recording.threads.size(); ++thread) {
      some_thread.try_emplace(recording.threads[thread].process, thread);
    }
    for (const auto& site : sites) {
      const TimedEvent event{.thread = some_thread.at(site.process), .stack = site.stack};
      rows_.try_emplace({index_.IndexOf(event), TypeOf(site)}, count_++);
    }
  }

  // Past the last row, for an event that has none.
  uint32_t Of(const TimedEvent& event, std::string_view type) {
    const auto found = rows_.find({index_.IndexOf(event), type});
    return found == rows_.end() ? count_ : found->second;
  }

 private:
  analysis::EventSites index_;
  std::map<std::pair<uint32_t, std::string_view>, uint32_t> rows_;
  uint32_t count_ = 0;
};

// Numbers the distinct triples that describe events.
class Facets {
 public:
  using Facet = std::array<uint32_t, 3>;

  uint32_t TagOf(Facet facet) {
    const auto [entry, added] = tags_.try_emplace(facet, facets_.size());
    if (added) facets_.push_back(facet);
    return entry->second;
  }

  std::string Json() const {
    return List(facets_, [](const Facet& facet) {
      return fmt::format("[{},{},{}]", facet[0], facet[1], facet[2]);
    });
  }

 private:
  std::map<Facet, uint32_t> tags_;
  std::vector<Facet> facets_;
};

// Locks that the same rows waited for form a group. Returns the members of `Locks` for the tags.
std::string TagLocks(const Recording& recording, Rows& waiters, Rows& holders,
                     std::vector<uint32_t>& tags) {
  const auto lock_of = [&](const TimedEvent& event) {
    return std::tuple(recording.threads[event.thread].process, event.numbers[0], event.texts[0]);
  };
  using Lock = std::tuple<uint32_t, uint64_t, uint32_t>;
  std::map<Lock, std::set<uint32_t>> rows_by_lock;
  for (size_t index = 0; index < tags.size(); ++index) {
    const TimedEvent& event = recording.events[index];
    if (event.kind != EventKind::kLock) continue;
    tags[index] = waiters.Of(event, analysis::LockTypeOf(recording, event));
    rows_by_lock[lock_of(event)].insert(tags[index]);
  }
  std::map<std::set<uint32_t>, uint32_t> groups = {{{}, 0}};
  std::map<Lock, uint32_t> group_of_lock;
  for (const auto& [lock, rows] : rows_by_lock) {
    group_of_lock[lock] = groups.try_emplace(rows, groups.size()).first->second;
  }
  Facets of_waiters;
  Facets of_holders;
  for (size_t index = 0; index < tags.size(); ++index) {
    const TimedEvent& event = recording.events[index];
    if (event.kind == EventKind::kLock) {
      tags[index] = of_waiters.TagOf(
          {tags[index], group_of_lock[lock_of(event)], analysis::IsUnfinished(event) ? 1U : 0U});
    } else if (event.kind == EventKind::kLockHolder) {
      tags[index] = of_holders.TagOf({holders.Of(event, analysis::LockTypeOf(recording, event)),
                                      group_of_lock[lock_of(event)]});
    }
  }
  return fmt::format(R"("waiterTags":{},"holderTags":{})", of_waiters.Json(), of_holders.Json());
}

std::string WaiterJson(const analysis::WaiterSite& site) {
  const auto holder_json = [](const analysis::HolderSite& holder) {
    return fmt::format(R"({{{},"waitNs":{}}})", SiteJson(holder), holder.wait_ns);
  };
  return fmt::format(
      R"({{{},"type":{},"waitNs":{},"waits":{},"samples":{},"longestNs":{},"unfinished":{},)"
      R"("threads":{},"locks":{},"holders":{}}})",
      SiteJson(site), Text(site.type), site.wait_ns, site.waits, site.samples, site.longest_ns,
      site.unfinished, site.threads, site.locks,
      List(First(site.holders, kMostOfASite), holder_json));
}

// Its frames begin with the call that waits, as those within a lock's own code tell nothing.
std::string LinkJson(const Recording& recording, const TimedEvent& wait) {
  analysis::EventSites sites(recording);
  const analysis::EventSite site = sites.At(sites.IndexOf(wait), wait.stack);
  const recording::Frame* first = site.via != nullptr ? site.via : site.place;
  std::vector<const recording::Frame*> frames;
  for (uint32_t stack = wait.stack; stack != recording::kNoStack && frames.size() < kDeadlockFrames;
       stack = recording.stacks[stack].parent) {
    const recording::Frame& frame = recording.frames[recording.stacks[stack].frame];
    if (frames.empty() && &frame != first) continue;
    if (frame.kind == recording::FrameKind::kManaged) frames.push_back(&frame);
  }
  const auto frame_json = [&](const recording::Frame* frame) {
    return '{' + WhereJson(recording.threads[wait.thread].process, *frame) + '}';
  };
  return fmt::format(R"({{"thread":{},"type":{},"stack":{}}})", wait.thread,
                     Text(analysis::LockTypeOf(recording, wait)), List(frames, frame_json));
}

std::string CommonestJson(const std::vector<analysis::Counted>& texts, size_t most) {
  return fmt::format(R"({{"distinct":{},"texts":{}}})", texts.size(),
                     html::Counts(First(texts, most)));
}

// kMostTexts for one that the page lacks.
uint32_t RankOf(std::string_view text, const std::vector<analysis::Counted>& texts) {
  const auto listed = First(texts, kMostTexts);
  const auto found = std::ranges::find(listed, text, &analysis::Counted::name);
  return static_cast<uint32_t>(found == listed.end() ? kMostTexts : found - listed.begin());
}

std::string ThrowSiteJson(const analysis::ThrowSite& site) {
  return fmt::format(R"({{{},"type":{},"count":{},"messages":{},"catchers":{}}})", SiteJson(site),
                     Text(site.type), site.count, CommonestJson(site.messages, kMostTexts),
                     CommonestJson(site.catchers, kMostTexts));
}

std::string WallSiteJson(const analysis::WallSite& site) {
  return fmt::format(R"({{{},"state":{},"systemCall":{},"totalNs":{},"threads":{}}})",
                     SiteJson(site), static_cast<uint32_t>(site.state), Text(site.system_call),
                     site.total_ns, site.threads);
}

}  // namespace

std::string MakeHtmlWall(const Recording& recording, std::vector<uint32_t>& tags) {
  const analysis::Wall wall = analysis::SurveyWall(recording);
  const analysis::IdleStacks idle(recording);
  const auto sites = First(wall.sites, kMostSites);
  Rows rows(recording, sites);
  for (size_t index = 0; index < tags.size(); ++index) {
    const TimedEvent& event = recording.events[index];
    if (event.kind != EventKind::kWall) continue;
    const analysis::ThreadState state = analysis::StateOf(recording, event);
    tags[index] = idle.IsIdle(event)
                      ? kIdleTrack
                      : rows.Of(event, NameOf(state)) * kWallTracks + static_cast<uint32_t>(state);
  }
  const auto time_json = [](uint64_t ns) { return std::to_string(ns); };
  return fmt::format(R"({{"totalNs":{},"idleNs":{},"byState":{},"siteCount":{},"sites":{}}})",
                     wall.total_ns, wall.idle_ns, List(wall.by_state, time_json), wall.sites.size(),
                     List(sites, WallSiteJson));
}

std::string MakeHtmlLocks(const Recording& recording, std::vector<uint32_t>& tags) {
  const analysis::Locks locks = analysis::SurveyLocks(recording);
  const auto sites = First(locks.waiters, kMostSites);
  Rows rows(recording, sites);
  const auto holder_sites = First(locks.holders, kMostSites);
  Rows holder_rows(recording, holder_sites);
  const std::string tags_json = TagLocks(recording, rows, holder_rows, tags);
  const auto holder_json = [](const auto& site) { return '{' + SiteJson(site) + '}'; };
  const auto deadlock_json = [&](const analysis::Deadlock& waits) {
    return List(waits, [&](const TimedEvent* wait) { return LinkJson(recording, *wait); });
  };
  return fmt::format(
      R"({{"waitNs":{},"waits":{},"samples":{},"siteCount":{},"sites":{},"deadlockCount":{},)"
      R"("deadlocks":{},"holderSites":{},{}}})",
      locks.wait_ns, locks.waits, locks.samples, locks.waiters.size(), List(sites, WaiterJson),
      locks.deadlocks.size(), List(First(locks.deadlocks, kMostDeadlocks), deadlock_json),
      List(holder_sites, holder_json), tags_json);
}

std::string MakeHtmlThrows(const Recording& recording, std::vector<uint32_t>& tags) {
  const analysis::Throws throws = analysis::SurveyThrows(recording);
  const auto sites = First(throws.sites, kMostSites);
  Facets facets;
  Rows rows(recording, sites);
  for (size_t index = 0; index < tags.size(); ++index) {
    const TimedEvent& event = recording.events[index];
    if (event.kind != EventKind::kException) continue;
    const std::string_view type = recording.texts[event.texts[0]];
    const uint32_t row = rows.Of(event, type.empty() ? recording::kUnknownFrame : type);
    Facets::Facet facet{row};
    if (row < sites.size()) {
      facet[1] = RankOf(recording.texts[event.texts[1]], sites[row].messages);
      facet[2] = RankOf(recording.texts[event.texts[2]], sites[row].catchers);
    }
    tags[index] = facets.TagOf(facet);
  }
  return fmt::format(
      R"({{"count":{},"samples":{},"types":{},"siteCount":{},"sites":{},"tags":{}}})", throws.count,
      throws.samples, CommonestJson(throws.types, kMostSites), throws.sites.size(),
      List(sites, ThrowSiteJson), facets.Json());
}

}  // namespace hotwick::exports
