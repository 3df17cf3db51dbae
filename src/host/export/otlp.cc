#include "host/export/otlp.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "host/export/otlp_dictionary.h"
#include "host/export/spellings.h"
#include "host/os/text.h"
#include "host/recording/fields.h"
#include "host/recording/process_labels.h"
#include "host/recording/untimed.h"

namespace hotwick::exports {
namespace {

using analysis::Event;
using recording::PutBytes;
using recording::PutElement;
using recording::PutNumber;

// Fields, by message.
enum : uint8_t { kDataResources = 1, kDataDictionary = 2 };
enum : uint8_t { kResourceItself = 1, kResourceScopes = 2 };
enum : uint8_t { kResourceAttributes = 1 };
enum : uint8_t { kPairKey = 1, kPairValue = 2 };
enum : uint8_t { kScopeItself = 1, kScopeProfiles = 2 };
enum : uint8_t { kScopeName = 1, kScopeVersion = 2 };
enum : uint8_t { kTypeName = 1, kTypeUnit = 2 };
enum : uint8_t {
  kSampleStack = 1,
  kSampleAttributes = 2,
  kSampleLink = 3,
  kSampleValues = 4,
  kSampleTimes = 5
};
enum : uint8_t {
  kProfileSampleType = 1,
  kProfileSamples = 2,
  kProfileTime = 3,
  kProfileDuration = 4,
  kProfilePeriodType = 5,
  kProfilePeriod = 6,
  kProfileId = 7,
  kProfileAttributes = 11,
};

constexpr size_t kLargestMessage = INT32_MAX;

struct ValueType {
  std::string_view name;
  std::string_view unit;
};

// How an event is written. The types are those of pprof, which back ends know.
struct Measure {
  ValueType sample;
  ValueType period_type;
  uint64_t period = 1;
  uint64_t scale = 1;      // The value of a weight of 1.
  std::string_view label;  // The key for a timed event's first text, if that is kept.
};

Measure MeasureOf(Event event, const recording::Settings& settings) {
  const auto of_clock = [&](std::string_view clock, std::string_view label) -> Measure {
    const uint64_t interval_ns = settings.interval_ns;
    if (interval_ns == 0) return {{"samples", "count"}, {"samples", "count"}, 1, 1, label};
    return {{clock, "nanoseconds"}, {clock, "nanoseconds"}, interval_ns, interval_ns, label};
  };
  const uint64_t bytes = std::max<uint64_t>(settings.alloc_interval_bytes, 1);
  switch (event) {
    case Event::kCpu:
      return of_clock("cpu", "");
    case Event::kWall:
      return of_clock("wall", "hotwick.state");
    case Event::kAlloc:
      return {{"alloc_space", "bytes"}, {"space", "bytes"}, bytes};
    case Event::kLive:
      return {{"inuse_space", "bytes"}, {"space", "bytes"}, bytes};
    case Event::kLocks:
      return {{"delay", "nanoseconds"}, {"contentions", "count"}, 1, 1, "hotwick.lock"};
    case Event::kLockHolders:
      return {{"holder_delay", "nanoseconds"}, {"contentions", "count"}, 1, 1, "hotwick.lock"};
    case Event::kExceptions:
      return {{"exceptions", "count"}, {"exceptions", "count"}};
    default:
      return {{"hits", "count"}, {"hits", "count"}};
  }
}

// What makes observations one Sample. All are indexes of the dictionary's; 0 is none.
struct Identity {
  uint32_t stack = 0;
  std::vector<uint32_t> attributes;
  uint32_t link = 0;

  bool operator<(const Identity& other) const {
    return std::tie(stack, attributes, link) < std::tie(other.stack, other.attributes, other.link);
  }
};

struct Observations {
  std::vector<uint64_t> values;
  std::vector<uint64_t> times;  // As many, or none with a single value.
};

using Samples = std::map<Identity, Observations>;

class Encoder {
 public:
  Encoder(const recording::Recording& recording, const OtlpOptions& options)
      : recording_(recording),
        options_(options),
        dictionary_(recording),
        profiles_(recording.processes.size()),
        of_thread_(recording.threads.size()),
        of_labels_(recording.label_sets.size()) {}

  void AddProfiles(Event event) {
    const Measure measure = MeasureOf(event, recording_.settings);
    const std::vector<Samples> by_process = Gather(event, measure);
    const std::string lost = analysis::DescribeLosses(LossesOf(recording_, event));
    for (size_t process = 0; process < by_process.size(); ++process) {
      if (by_process[process].empty()) continue;
      PutElement(profiles_[process], kScopeProfiles, Profile(by_process[process], measure, lost));
    }
  }

  std::string Finish() const {
    std::string scope;
    PutBytes(scope, kScopeName, "hotwick");
    PutBytes(scope, kScopeVersion, os::ValidUtf8(recording_.settings.tool_version));
    std::string data;
    for (size_t process = 0; process < profiles_.size(); ++process) {
      if (profiles_[process].empty()) continue;
      std::string scoped;
      PutElement(scoped, kScopeItself, scope);
      std::string resource;
      PutElement(resource, kResourceItself, Resource(recording_.processes[process]));
      PutElement(resource, kResourceScopes, scoped.append(profiles_[process]));
      PutElement(data, kDataResources, resource);
    }
    PutElement(data, kDataDictionary, dictionary_.encoded());
    return data;
  }

 private:
  // By process.
  std::vector<Samples> Gather(Event event, const Measure& measure) {
    std::vector<Samples> samples(recording_.processes.size());
    const bool has_times = recording::HasTimes(recording_);
    const auto add = [&](const auto& sample, std::string_view label) {
      const uint32_t process = recording_.threads[sample.thread].process;
      std::array<uint32_t, 3> attributes = AttributesOf(sample.thread);
      if (!label.empty()) attributes.back() = dictionary_.Attribute(measure.label, OtlpText(label));
      Identity identity = IdentityOf(sample.labels);
      identity.stack = dictionary_.Stack(sample.stack, process);
      identity.attributes.insert(identity.attributes.begin(), attributes.begin(), attributes.end());
      auto& [values, times] = samples[process][std::move(identity)];
      if (has_times) times.push_back(sample.time_ns);
      if (has_times || values.empty()) values.push_back(0);
      values.back() += sample.weight * measure.scale;
    };
    if (event == Event::kCpu) {
      for (const auto& sample : recording_.samples) add(sample, "");
    } else if (analysis::IsOfHeap(event)) {
      for (const auto& sample : analysis::HeapSamples(recording_, event)) add(sample, "");
    }
    for (const recording::TimedEvent& timed : recording_.events) {
      if (analysis::EventOf(timed.kind) != event || !analysis::IsSample(timed)) continue;
      add(timed, recording_.texts[measure.label.empty() ? 0 : timed.texts[0]]);
    }
    return samples;
  }

  // The ids of a span become a link, and other labels attributes. No key may come twice.
  const Identity& IdentityOf(uint32_t index) {
    std::optional<Identity>& known = of_labels_[index];
    if (known) return *known;
    const recording::LabelSet& labels = recording_.label_sets[index];
    const auto trace = labels.find(std::string(recording::kTraceIdLabel));
    const auto span = labels.find(std::string(recording::kSpanIdLabel));
    Identity identity;
    if (trace != labels.end() && span != labels.end()) {
      identity.link = dictionary_.Link(trace->second, span->second);
    }
    std::set<std::string> taken{"thread.id", "thread.name", "hotwick.state", "hotwick.lock"};
    for (const auto& [key, value] : labels) {
      if (identity.link != 0 && (key == trace->first || key == span->first)) continue;
      std::string name = os::ValidUtf8(key);
      while (!taken.insert(name).second) name.insert(0, "label.");
      identity.attributes.push_back(dictionary_.Attribute(name, OtlpText(value)));
    }
    return known.emplace(std::move(identity));
  }

  // 0 for what it lacks, and in the last place.
  std::array<uint32_t, 3> AttributesOf(uint32_t index) {
    const recording::Thread& thread = recording_.threads[index];
    auto& [id, name] = of_thread_[index];
    if (id == 0 && thread.tid != 0) id = dictionary_.Attribute("thread.id", OtlpNumber(thread.tid));
    if (name == 0 && !thread.name.empty()) {
      name = dictionary_.Attribute("thread.name", OtlpText(thread.name));
    }
    return {id, name, 0};
  }

  std::string Profile(const Samples& samples, const Measure& measure, const std::string& lost) {
    std::string profile;
    PutElement(profile, kProfileSampleType, Type(measure.sample));
    // It must hold every time, and does not hold its own end.
    analysis::TimeRange range = analysis::RangeOf(recording_, options_.applied);
    for (const auto& [identity, observed] : samples) {
      PutElement(profile, kProfileSamples, Sample(identity, observed));
      if (observed.times.empty()) continue;
      range.from_ns = std::min(range.from_ns, observed.times.front());
      range.to_ns = std::max(range.to_ns, observed.times.back() + 1);
    }
    protozero::pbf_writer(profile).add_fixed64(kProfileTime, range.from_ns);
    PutNumber(profile, kProfileDuration, range.length_ns());
    PutElement(profile, kProfilePeriodType, Type(measure.period_type));
    PutNumber(profile, kProfilePeriod, measure.period);
    PutBytes(profile, kProfileId, options_.profile_id);
    const std::array attributes{dictionary_.Attribute("hotwick.lost", OtlpText(lost))};
    protozero::pbf_writer(profile).add_packed_uint32(kProfileAttributes, attributes.begin(),
                                                     attributes.end());
    return profile;
  }

  static std::string Sample(const Identity& identity, const Observations& observed) {
    std::string sample;
    PutNumber(sample, kSampleStack, identity.stack);
    std::string attributes;
    for (const uint32_t index : identity.attributes) {
      if (index != 0) recording::PushVarint(attributes, index);
    }
    PutBytes(sample, kSampleAttributes, attributes);
    PutNumber(sample, kSampleLink, identity.link);
    protozero::pbf_writer writer(sample);
    writer.add_packed_uint64(kSampleValues, observed.values.begin(), observed.values.end());
    writer.add_packed_fixed64(kSampleTimes, observed.times.begin(), observed.times.end());
    return sample;
  }

  std::string Type(ValueType type) {
    std::string message;
    PutNumber(message, kTypeName, dictionary_.String(type.name));
    PutNumber(message, kTypeUnit, dictionary_.String(type.unit));
    return message;
  }

  // It leaves out the command's arguments, which may hold secrets.
  std::string Resource(const recording::Process& process) const {
    std::map<std::string_view, std::string> values;
    const auto set = [&](std::string_view key, std::string_view text) {
      if (!text.empty()) values[key] = OtlpText(text);
    };
    const std::string program = process.command.empty() ? "" : ProgramOf(process);
    set("service.name", program.empty() ? "unknown_service" : "unknown_service:" + program);
    set("host.name", recording_.settings.host);
    set("process.executable.name", program);
    set("process.runtime.name", process.runtime);
    set("process.runtime.version", process.runtime_version);
    if (process.pid != 0) values["process.pid"] = OtlpNumber(process.pid);
    for (const auto& [key, text] : process.labels) set(recording::AttributeOfLabel(key), text);
    for (const auto& [key, text] : options_.resource) set(key, text);
    std::string resource;
    for (const auto& [key, value] : values) {
      std::string pair;
      PutBytes(pair, kPairKey, os::ValidUtf8(key));
      PutElement(pair, kPairValue, value);
      PutElement(resource, kResourceAttributes, pair);
    }
    return resource;
  }

  const recording::Recording& recording_;
  const OtlpOptions& options_;
  OtlpDictionary dictionary_;
  std::vector<std::string> profiles_;  // By process: that field of its ScopeProfiles.
  std::vector<std::pair<uint32_t, uint32_t>> of_thread_;  // The attributes for its id and name.
  std::vector<std::optional<Identity>> of_labels_;
};

}  // namespace

Result<std::string> EncodeOtlp(const recording::Recording& recording, const OtlpOptions& options) {
  Encoder encoder(recording, options);
  for (const Event event :
       options.events.empty() ? analysis::RecordedEvents(recording.settings) : options.events) {
    if (event != Event::kRuntime) encoder.AddProfiles(event);
  }
  std::string data = encoder.Finish();
  if (data.size() <= kLargestMessage) return data;
  return Fail("an OTLP message holds at most 2 GB: export less, with -e, --from or --to");
}

}  // namespace hotwick::exports
