#include "host/import/nettrace/nettrace.h"

#include <optional>
#include <vector>

#include "host/import/builder.h"
#include "host/import/nettrace/code.h"
#include "host/import/nettrace/collections.h"
#include "host/import/nettrace/samples.h"
#include "host/import/nettrace/stream.h"
#include "host/import/nettrace/survey.h"
#include "host/import/nettrace/thread_events.h"
#include "host/os/progress.h"

namespace hotwick::imports {
namespace nettrace {
namespace {

using recording::EventGroup;
using recording::Recording;

// The names of methods come last, so a trace is read twice.
class Importer {
 public:
  Importer(std::string_view bytes, const std::string& name)
      : bytes_(bytes), name_(name), builder_(name), code_(builder_, bytes.size() * 4) {}

  Result<Recording> Import() {
    Result<Outcome> outcome = Pass([&](const Event& event) {
      survey_.Add(event);
      code_.Add(event);
    });
    if (!outcome) return outcome.error();
    code_.Seal();
    builder_.settings().start_ns = outcome->header.start_ns;
    builder_.settings().interval_ns = outcome->header.interval_ns;
    ThreadSamples samples(builder_, HasManagedCpu());
    outcome = Pass([&](const Event& event) { Add(event, samples); });
    if (!outcome) return outcome.error();
    samples.Finish();
    thread_events_.Finish();
    collections_.Finish(builder_);
    return Finish(*outcome);
  }

 private:
  std::string PlaceOf(const char* at) const { return AtByte(at - bytes_.data()); }

  bool HasManagedCpu() const { return survey_.TellsWhoRuns() && !survey_.has(Kind::kCpuSample); }

  template <typename Take>
  Result<Outcome> Pass(const Take& take) {
    const auto has_room = [&] { return !survey_.full() && !code_.full() && !collections_.full(); };
    Result<Outcome> outcome = ReadEvents(bytes_, name_, [&](const Event& event) {
      os::SetProgress(passes_ * bytes_.size() + (event.payload.data() - bytes_.data()),
                      2 * bytes_.size());
      take(event);
      return has_room() && !builder_.full();
    });
    ++passes_;
    if (!outcome || outcome->stopped_at == nullptr) return outcome;
    if (has_room()) return builder_.OverLimit(PlaceOf(outcome->stopped_at));
    return Fail(
        "{} is over a limit at {}: a trace may have 100,000 processes, 10 million pieces of code "
        "and 20 million events of the collector",
        name_, PlaceOf(outcome->stopped_at));
  }

  void Add(const Event& event, ThreadSamples& samples) {
    // The rundown comes after the time that was traced.
    if (event.kind != Kind::kOther && event.kind != Kind::kMethodListed &&
        event.kind != Kind::kRuntimeInfo && event.kind != Kind::kRundownEnd) {
      builder_.ExtendTo(event.time_ns);
    }
    if (event.kind == Kind::kThreadSample) {
      samples.Add(event, survey_.ThreadOf(event.thread), code_.StackOf(event));
    } else if (event.kind == Kind::kCpuSample) {
      const uint64_t weight = Cursor(event.payload).Varint();
      builder_.Add(recording::CpuSample{event.time_ns, survey_.ThreadOf(event.thread),
                                        code_.StackOf(event), weight});
    } else if (!Collections::Takes(event.kind)) {
      thread_events_.Add(event);
    } else if (!survey_.IsSampler(event.writer)) {
      collections_.Add(event, survey_.ThreadOf({event.thread.pid}));
    }
  }

  // How many threads were in managed code, on average.
  double MeanRunning() {
    const Recording& all = builder_.recording();
    double intervals = 0;
    for (const auto& sample : all.samples) intervals += static_cast<double>(sample.weight);
    return intervals * static_cast<double>(all.settings.interval_ns) /
           static_cast<double>(std::max(all.end_ns, all.settings.start_ns + 1) -
                               all.settings.start_ns);
  }

  std::vector<std::string> Notes(const Outcome& outcome) {
    std::vector<std::string> notes;
    if (HasManagedCpu()) {
      notes.emplace_back(
          "The runtime's sampler stops all managed threads, and sees no native code or inlined "
          "method. 'cpu' is their time in managed code, on a core or not; 'wall' is all of it.");
    } else if (survey_.has(Kind::kThreadSample)) {
      notes.emplace_back(
          "The runtime's sampler stops all managed threads, and in this trace does not say which "
          "were running. So its samples are wall time, where the state 'unknown' includes "
          "running.");
    }
    if (const uint32_t cores = outcome.header.cores;
        HasManagedCpu() && cores != 0 && MeanRunning() > cores) {
      notes.push_back(fmt::format(
          "On average {:.1f} threads were in managed code, with cores for {}: much of 'cpu' is "
          "waiting for one.",
          MeanRunning(), cores));
    }
    if (builder_.recording().settings.groups.has(EventGroup::kLocks)) {
      notes.emplace_back("A trace has neither the type of a lock nor the stack of its holder.");
    }
    if (!survey_.has(Kind::kRundownEnd) && !survey_.has(Kind::kSymbol)) {
      notes.emplace_back(
          "The rundown, which names the methods at a trace's end, is missing or not whole: code "
          "that was not compiled during the trace may be [unknown]. Let the trace stop by itself, "
          "before the process is killed.");
    }
    if (outcome.dropped != 0) {
      notes.push_back(fmt::format(
          "At least {} events are missing, so counts may be too low. If it is not damaged, "
          "its buffer was full: raise dotnet-trace's --buffersize, or DOTNET_EventPipeCircularMB.",
          outcome.dropped));
    }
    if (const uint64_t waits = thread_events_.unended_waits(); waits != 0) {
      notes.push_back(
          fmt::format("Waits for locks whose end is not in the trace are left out: {}.", waits));
    }
    return notes;
  }

  Result<Recording> Finish(const Outcome& outcome) {
    if (!outcome.ended) builder_.MarkCut(AtByte(bytes_.size()));
    if (outcome.flaw) builder_.MarkDamaged(PlaceOf(outcome.flaw->at), outcome.flaw->what);
    Recording& recording = builder_.recording();
    recording.settings.cpu = !recording.samples.empty();
    for (const recording::TimedEvent& event : recording.events) {
      recording.settings.groups.Add(wire::ShapeOf(event.kind).group);
    }
    const std::vector<std::string> notes = Notes(outcome);
    for (recording::Process& process : recording.processes) process.notes = notes;
    if (builder_.empty() && recording.integrity == recording::Integrity::kComplete) {
      return Fail(
          "{} has no samples, nor other events that hotwick shows: trace again with the provider "
          "Microsoft-DotNETCore-SampleProfiler",
          name_);
    }
    return builder_.Finish();
  }

  std::string_view bytes_;
  const std::string& name_;
  Builder builder_;
  Survey survey_{builder_};
  CodeMap code_;
  ThreadEvents thread_events_{builder_, survey_, code_};
  Collections collections_;
  size_t passes_ = 0;
};

}  // namespace
}  // namespace nettrace

bool BeginsAsNettrace(std::string_view head) {
  // A version follows, which is no text.
  const std::string_view after = head.substr(std::min(head.size(), nettrace::kMagic.size()), 2);
  return head.starts_with(nettrace::kMagic) && (after.size() < 2 || after[1] == '\0');
}

Result<recording::Recording> ParseNettrace(std::string_view bytes, const std::string& name) {
  return nettrace::Importer(bytes, name).Import();
}

}  // namespace hotwick::imports
