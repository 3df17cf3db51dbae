#include "host/probe/ledger.h"

#include <cstring>
#include <utility>

namespace hotwick::probe {
namespace {

using wire::HitKind;
using wire::NoticeKind;

constexpr size_t kMaxSentences = 4096;
constexpr size_t kMaxNearNames = 16;

template <typename Item>
bool Append(std::vector<Item>& items, Item item, size_t cap) {
  if (items.size() == cap) return false;
  items.push_back(std::move(item));
  return true;
}

}  // namespace

bool Ledger::Add(const wire::RecordView& record) {
  bool sound = true;
  if (const auto site = record.As<wire::SiteRecord>()) {
    sound = AddSite(*site, record.TailOf(*site));
  } else if (const auto notice = record.As<wire::NoticeRecord>()) {
    sound = AddNotice(*notice, record.TailOf(*notice));
  } else if (const auto tally = record.As<wire::TallyRecord>()) {
    sound = AddTally(*tally, record.TailOf(*tally));
  } else if (const auto steps = record.As<wire::StepsRecord>()) {
    sound = AddSteps(*steps, record.TailOf(*steps));
  } else {
    return false;
  }
  if (!sound) ++progress_.malformed;
  return true;
}

bool Ledger::AddSite(const wire::SiteRecord& record, std::string_view tail) {
  std::vector<Site>& sites = progress_.sites;
  if (record.index != sites.size() || record.name_size > tail.size() ||
      tail.size() > 2 * wire::kMaxNameBytes) {
    return false;
  }
  Site site{.name = std::string(tail.substr(0, record.name_size)),
            .source_file = std::string(tail.substr(record.name_size))};
  if (record.instance_of < sites.size()) {
    sites[record.instance_of].has_instances = true;
    site.source_file = sites[record.instance_of].source_file;
  }
  return Append(sites, site, wire::kMaxSites);
}

bool Ledger::AddNotice(const wire::NoticeRecord& record, std::string_view tail) {
  if (record.subject_size > tail.size() || tail.size() > 2 * wire::kMaxNameBytes) return false;
  const std::string subject(tail.substr(0, record.subject_size));
  const std::string text(tail.substr(record.subject_size));
  switch (record.kind) {
    case NoticeKind::kArmed:
      progress_.armed = true;
      renewed_.clear();
      break;
    case NoticeKind::kRefused:
      return Append(progress_.refusals, {subject, text}, kMaxSentences);
    case NoticeKind::kNote:
      return Append(progress_.notes, text, kMaxSentences);
    case NoticeKind::kNearName:
      return AddNearName(record.number, subject);
    case NoticeKind::kMatched:
      if (record.number >= plan_.pattern_count) return false;
      progress_.matched.insert(record.number);
      break;
    case NoticeKind::kWaiting:
      progress_.waiting = true;
      break;
    case NoticeKind::kTooCostly: {
      uint16_t index = wire::kNoSite;
      if (subject.size() == sizeof(index)) std::memcpy(&index, subject.data(), sizeof(index));
      if (index < progress_.sites.size()) progress_.costliest = progress_.sites[index].name;
      progress_.cost = std::max(record.number, 1U);
      break;
    }
    case NoticeKind::kLimitReached:
      progress_.limit_reached = true;
      break;
    case NoticeKind::kTooMany:
      progress_.left_out += record.number;
      break;
    case NoticeKind::kDoubt:
      progress_.doubt = text;
      break;
  }
  return true;
}

bool Ledger::AddNearName(uint32_t pattern, std::string_view name) {
  if (pattern >= plan_.pattern_count) return false;
  std::vector<std::string>& names = progress_.near_names[pattern];
  if (renewed_.insert(pattern).second) names.clear();
  return Append(names, std::string(name), kMaxNearNames);
}

bool Ledger::AddTally(const wire::TallyRecord& record, std::string_view tail) {
  if (record.site >= progress_.sites.size()) return false;
  progress_.sites[record.site].tally = record;
  progress_.sites[record.site].latency = Latency(record, tail);
  return true;
}

bool Ledger::AddSteps(const wire::StepsRecord& record, std::string_view tail) {
  // Those of a hit that had no room are left behind.
  if (std::exchange(followed_, record).number != record.number) steps_.clear();
  for (wire::LineStep step{}; tail.size() >= sizeof(step); tail.remove_prefix(sizeof(step))) {
    std::memcpy(&step, tail.data(), sizeof(step));
    if (!Append(steps_, step, wire::kMaxLineSteps)) return false;
  }
  return true;
}

bool Ledger::HasShapeOf(HitKind kind, const std::vector<Value>& values) const {
  const bool has_arguments = !values.empty() && values[0].tag == wire::ValueTag::kList;
  switch (kind) {
    case HitKind::kReturned:
      return has_arguments && values.size() <= 2;
    case HitKind::kThrew:
      return has_arguments && values.size() == 2;
    case HitKind::kLine:
      return plan_.kind == wire::ProbeKind::kLog && values.size() == plan_.output_count;
    case HitKind::kWrite:
      return values.size() == 1 || values.size() == 2;
    case HitKind::kRead:
      return values.size() == 1;
    case HitKind::kFault:
      return has_arguments && values.size() == 1;
  }
  return false;
}

std::optional<Hit> Ledger::ReadHit(const wire::HitRecord& record, std::string_view values) {
  auto decoded = DecodeValues(values.substr(0, wire::kMaxHitValueBytes));
  if (record.site >= progress_.sites.size() || !decoded || !HasShapeOf(record.kind, *decoded)) {
    ++progress_.malformed;
    return std::nullopt;
  }
  const uint64_t duration_ns = std::min(record.duration_ns, record.time_ns);
  Hit hit{.site = &progress_.sites[record.site],
          .kind = record.kind,
          .time_ns = record.time_ns - duration_ns,
          .duration_ns = duration_ns,
          .pid = progress_.pid,
          .values = std::move(*decoded)};
  if (record.steps != 0 && record.steps == followed_.number) {
    hit.steps = std::exchange(steps_, {});
    hit.steps_left_out = std::exchange(followed_, {}).left_out;
  }
  return hit;
}

}  // namespace hotwick::probe
