#include "host/recorder/profiles/probe_profile.h"

#include <algorithm>

#include "base/clock.h"
#include "host/probe/json.h"

namespace hotwick::recorder {

using recording::EventKind;

bool ProbeProfile::Add(const wire::RecordView& record, AnnouncedLabels& labels) {
  const auto hit = record.As<wire::HitRecord>();
  if (!hit) return ledger_.Add(record);
  AddHit(*hit, record.TailOf(*hit), labels.Of(*hit));
  return true;
}

void ProbeProfile::AddHit(const wire::HitRecord& record, std::string_view tail,
                          std::string_view labels) {
  const std::string_view values = tail.substr(0, record.value_bytes);
  std::optional<probe::Hit> hit = ledger_.ReadHit(record, values);
  if (!hit) return;
  const Stack stack = StackOf(tail.substr(values.size()), record.truncated != 0);
  const uint32_t thread = threads_.IndexOf(record.tid, record.time_ns);
  hit->tid = writer_.ThreadOf(thread).tid;
  hit->thread = writer_.ThreadOf(thread).name;
  hit->frames = stack;
  hit->stack.reserve(stack.size());
  for (const uint32_t index : stack) {
    const recording::Frame& frame = writer_.FrameOf(index);
    hit->stack.push_back(
        {frame.name, frame.source_file, frame.line, frame.kind == recording::FrameKind::kManaged});
  }
  job_.listener.OnHit(*hit);
  if (!job_.kept) return;
  const std::string method(hit->method());
  writer_.AddEvent({.kind = EventKind::kHit,
                    .time_ns = hit->time_ns,
                    .duration_ns = hit->duration_ns,
                    .thread = thread,
                    .labels = LabelsIndex(writer_, labels)},
                   {method, "{" + probe::HitDetails(job_.request, *hit) + "}"}, stack);
}

Stack ProbeProfile::StackOf(std::string_view frames, bool truncated) {
  Stack stack = catalog_.StackOf(frames, truncated);
  const auto is_ours = [&](uint32_t frame) {
    return writer_.NameOf(frame).find("HotwickProbe") != std::string_view::npos;
  };
  stack.erase(std::find_if(stack.begin() + 1, stack.end(), is_ours), stack.end());
  catalog_.CutCallback(stack);
  return stack;
}

void ProbeProfile::Finish(bool whole) {
  job_.listener.OnEnd(ledger_.progress(), whole);
  if (!job_.summed_up) return;
  for (const probe::Site& site : ledger_.progress().sites) {
    if (site.superseded()) continue;
    writer_.AddEvent({.kind = EventKind::kSummary,
                      .time_ns = base::UnixNs(),
                      .thread = threads_.IndexOfNoThread(),
                      .numbers = {site.calls(), site.tally.errors, wire::kNotKnown}},
                     {site.name, "{" + probe::SummaryDetails(job_.request, site) + "}"});
  }
}

}  // namespace hotwick::recorder
