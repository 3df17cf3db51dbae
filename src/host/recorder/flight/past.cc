#include "host/recorder/flight/past.h"

#include <algorithm>

#include "host/analysis/amounts.h"
#include "host/probe/json.h"

namespace hotwick::recorder {
namespace {

// A file covers up to one such part of the span more. Each segment spells its names again.
constexpr size_t kParts = 8;
constexpr uint64_t kEndlessNs = UINT64_MAX / 2;

uint64_t Since(uint64_t total, uint64_t before) { return total - std::min(total, before); }

probe::Site Since(probe::Site site, const probe::Site& before) {
  using Tally = wire::TallyRecord;
  const uint64_t calls = Since(site.calls(), before.calls());
  site.latency = site.latency.Since(before.latency);
  site.tally.untimed = calls - site.latency.count();
  for (const auto count :
       {&Tally::errors, &Tally::taken, &Tally::limited, &Tally::dropped, &Tally::undecided}) {
    site.tally.*count = Since(site.tally.*count, before.tally.*count);
  }
  return site;
}

}  // namespace

uint64_t SizeOf(const Pieces& pieces) {
  uint64_t size = 0;
  for (const auto& piece : pieces) size += piece->size();
  return size;
}

Past::Past(const KeepPlan& plan, const probe::Request* probe)
    : plan_(plan), probe_(probe), blocks_(plan.span_ns.value_or(kEndlessNs), plan.bytes, kParts) {}

void Past::AddBlock(std::string_view block, uint64_t segment_start_ns, bool ends_segment) {
  blocks_.Add(block, segment_start_ns, ends_segment);
  if (ends_segment) AddBaseline();
}

void Past::AddBaseline() {
  Baseline& baseline = baselines_.emplace_back();
  for (const auto& [index, followed] : processes_) {
    Totals& totals = baseline[index];
    totals = {followed.process.cpu_ns, followed.process.dropped, followed.collections};
    blocks_.Charge(sizeof(totals));
    for (size_t at = 0; followed.probe != nullptr && at < followed.probe->sites.size(); ++at) {
      const probe::Site& site = followed.probe->sites[at];
      if (site.calls() == 0) continue;
      totals.sites[at] = {.tally = site.tally, .latency = site.latency};
      blocks_.Charge(sizeof(site) + site.latency.bins().size() * sizeof(probe::Latency::Bin));
    }
  }
}

void Past::ForgetOld(uint64_t now_ns) {
  // Once every process has gone, the time that counts is when the last one did.
  uint64_t last_ns = 0;
  for (const auto& [index, followed] : processes_) {
    last_ns = std::max(last_ns, followed.ended_ns.value_or(now_ns));
  }
  const uint64_t forgotten = blocks_.forgotten_segments();
  blocks_.ForgetOld(std::min(now_ns, last_ns));
  baselines_.erase(
      baselines_.begin(),
      baselines_.begin() + static_cast<ptrdiff_t>(blocks_.forgotten_segments() - forgotten));
  std::erase_if(processes_, [&](const auto& entry) {
    const uint64_t ended_ns = entry.second.ended_ns.value_or(UINT64_MAX);
    return ended_ns < blocks_.since_ns() && ended_ns < last_ns;
  });
}

void Past::SetProcess(uint32_t index, const recording::Process& process) {
  processes_[index].process = process;
}

void Past::SetCollections(uint32_t index, uint32_t collections) {
  processes_.at(index).collections = collections;
}

void Past::SetProbe(uint32_t index, const probe::Progress& progress) {
  processes_.at(index).probe = &progress;
}

void Past::SetEnded(uint32_t index, uint64_t time_ns) {
  const auto found = processes_.find(index);
  if (found == processes_.end()) return;
  Followed& followed = found->second;
  followed.ended_ns = time_ns;
  if (followed.probe == nullptr || followed.last_probe) return;
  followed.last_probe = std::make_unique<probe::Progress>(*followed.probe);
  followed.probe = followed.last_probe.get();
}

Result<Pieces> Past::MakeFile(const recording::Settings& settings, uint64_t end_ns,
                              recording::Excerpt::Event why,
                              const std::vector<std::string>& notes) const {
  recording::Excerpt excerpt{.settings = settings,
                             .start_ns = std::max(blocks_.since_ns(), settings.start_ns),
                             .end_ns = end_ns};
  if (!processes_.contains(why.process)) why.process = processes_.rbegin()->first;
  why.time_ns = std::max(why.time_ns, excerpt.start_ns);
  for (const auto& [index, followed] : processes_) {
    const auto found = baselines_.front().find(index);
    const Totals none;
    const Totals& before = found != baselines_.front().end() ? found->second : none;
    recording::Excerpt::Part& part = excerpt.parts[index];
    part = {recording::ProcessSince(followed.process, before.cpu_ns, before.dropped),
            before.collections};
    recording::Process& process = part.process;
    if (&before != &none) {
      process.notes.insert(process.notes.begin(),
                           DescribeKept(settings, Since(end_ns, excerpt.start_ns)));
    }
    if (index == why.process) process.notes.insert(process.notes.end(), notes.begin(), notes.end());
    if (followed.probe != nullptr) AddProbe(index, followed, before, excerpt);
  }
  // The summaries go before the reason, which may be the crash that ends the file.
  for (recording::Excerpt::Event& summary : excerpt.events) summary.time_ns = why.time_ns;
  excerpt.events.push_back(std::move(why));

  auto head = recording::EncodeHead(excerpt);
  if (!head) return head.error();
  auto tail = recording::EncodeTail(excerpt);
  if (!tail) return tail.error();
  Pieces pieces = blocks_.WholeSegments();
  pieces.insert(pieces.begin(), std::make_shared<std::string>(std::move(*head)));
  pieces.push_back(std::make_shared<std::string>(std::move(*tail)));
  return pieces;
}

void Past::AddProbe(uint32_t index, const Followed& followed, const Totals& before,
                    recording::Excerpt& excerpt) const {
  const probe::Progress& progress = *followed.probe;
  for (size_t at = 0; at < progress.sites.size(); ++at) {
    if (progress.sites[at].superseded()) continue;
    const auto earlier = before.sites.find(at);
    const probe::Site site = earlier == before.sites.end()
                                 ? progress.sites[at]
                                 : Since(progress.sites[at], earlier->second);
    excerpt.events.push_back(
        {.process = index,
         .kind = recording::EventKind::kSummary,
         .texts = {site.name, "{" + probe::SummaryDetails(*probe_, site) + "}"},
         .numbers = {site.calls(), site.tally.errors, wire::kNotKnown}});
  }
  std::vector<std::string>& notes = excerpt.parts[index].process.notes;
  for (const std::string& note : progress.notes) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
  if (progress.cost != 0) {
    notes.emplace_back("The probe cost too much and turned itself off, so calls are missing.");
  }
}

std::string Past::DescribeKept(const recording::Settings& settings, uint64_t kept_ns) const {
  std::string note =
      fmt::format("{} the last {}", recording::kExcerptNote, analysis::Time(kept_ns));
  if (plan_.span_ns && kept_ns < *plan_.span_ns) {
    note += fmt::format(", as {} would not fit in {}", analysis::Time(*plan_.span_ns),
                        analysis::FormatSize(plan_.bytes));
  }
  return note + (settings.live ? "; objects that were allocated before that are not counted, even "
                                 "if they are still alive."
                               : ".");
}

}  // namespace hotwick::recorder
