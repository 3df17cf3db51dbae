#include "host/import/pprof/pprof.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <protozero/exception.hpp>

#include "host/import/pprof/events.h"
#include "host/import/pprof/stacks.h"
#include "host/os/progress.h"
#include "host/recording/imported.h"
#include "host/recording/label_records.h"
#include "host/recording/untimed.h"

namespace hotwick::imports {
namespace pprof {
namespace {

using recording::Recording;

constexpr auto kThreadNameKeys =
    std::to_array<std::string_view>({"thread", "thread_name", "thread name", "thread.name"});
constexpr auto kThreadIdKeys =
    std::to_array<std::string_view>({"tid", "thread_id", "thread id", "thread.id"});
constexpr uint64_t kMaxValue = uint64_t{1} << 53;
constexpr size_t kMaxProcesses = 100'000;
constexpr size_t kMaxLabelBytes = size_t{1} << 30;
constexpr size_t kMaxThreadNameSize = 256;

class Importer {
 public:
  Importer(std::string_view bytes, const std::string& name, const Profile& profile,
           Builder& builder)
      : bytes_(bytes),
        name_(name),
        profile_(profile),
        builder_(builder),
        columns_(ChooseColumns(profile)),
        stacks_(profile, builder) {}

  Result<Recording> Import() {
    // It has no mark at its end, so this is how a cut between two fields shows.
    const auto is_lost = [&](const ValueType& type) {
      return std::max(type.name, type.unit) >= profile_.strings.size();
    };
    if (profile_.types.empty() || std::ranges::any_of(profile_.types, is_lost)) {
      builder_.MarkCut(AtByte(bytes_.size()));
    }
    if (profile_.types.empty()) return builder_.Finish();
    for (const std::string_view message : profile_.samples) {
      os::SetProgress(message.data() - bytes_.data(), bytes_.size());
      if (const Status added = AddSample(message); !added) return added.error();
    }
    if (stacks_.lacks_some()) builder_.MarkCut(AtByte(bytes_.size()));
    if (builder_.recording().threads.empty()) ThreadOf({});
    if (profile_.time_ns <= INT64_MAX) builder_.settings().start_ns = profile_.time_ns;
    if (profile_.duration_ns <= kMaxValue) {
      builder_.ExtendTo(builder_.settings().start_ns + profile_.duration_ns);
    }
    AddEvents(sums_, columns_, ours_, builder_);
    const std::vector<std::string> notes = Notes();
    for (recording::Process& process : builder_.recording().processes) process.notes = notes;
    return builder_.Finish();
  }

 private:
  // Each of our exports says what was lost.
  bool IsOurs() const {
    return std::ranges::any_of(profile_.comments, [&](uint64_t comment) {
      return profile_.Text(comment).starts_with("Lost: ");
    });
  }

  uint32_t NumberOf(const Sample::Label& label) const {
    const std::string_view text = profile_.Text(label.text);
    uint32_t number = label.number <= UINT32_MAX ? static_cast<uint32_t>(label.number) : 0;
    if (!text.empty()) std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
  }

  uint32_t ThreadOf(std::span<const Sample::Label> labels) {
    uint32_t pid = 0;
    recording::Thread thread;
    for (const Sample::Label& label : labels) {
      const std::string_view key = profile_.Text(label.key);
      if (key == "pid") pid = NumberOf(label);
      if (std::ranges::count(kThreadIdKeys, key) != 0) thread.tid = NumberOf(label);
      if (std::ranges::count(kThreadNameKeys, key) == 0) continue;
      thread.name = profile_.Text(label.text).substr(0, kMaxThreadNameSize);
    }
    if (thread.name.empty()) thread.name = thread.tid == 0 ? kNoThread : "thread";
    const auto [process, added] = processes_.try_emplace(pid);
    if (added) {
      process->second = builder_.AddProcess(
          {.pid = pid, .runtime = std::string(recording::kPprofSource), .command = {name_}});
    }
    thread.process = process->second;
    return builder_.AddThread(thread);
  }

  // Those that say nothing that the recording keeps elsewhere.
  uint32_t LabelsOf(std::span<const Sample::Label> labels) {
    constexpr std::string_view kPrefix = "label.";  // Our export has it where a key is taken.
    const auto is_taken = [&](std::string_view key) {
      return key == "pid" || key == "tid" || key == "thread" ||
             (key == "state" && columns_.wall_ns) || (key == "lock" && columns_.waited_ns) ||
             (key == "path" && ours_ && columns_.live_bytes);
    };
    recording::LabelSet set;
    for (const Sample::Label& label : labels) {
      std::string_view key = profile_.Text(label.key);
      const bool is_number = label.text == 0;
      if (is_taken(key) || (is_number && (key == "bytes" || label.number == 0)) ||
          std::ranges::count(kThreadIdKeys, key) + std::ranges::count(kThreadNameKeys, key) != 0) {
        continue;
      }
      if (key.starts_with(kPrefix) && is_taken(key.substr(kPrefix.size())))
        key.remove_prefix(kPrefix.size());
      const std::string_view text =
          profile_.Text(label.text).substr(0, recording::format::kMaxEventTextSize);
      set.emplace(
          key.substr(0, recording::format::kMaxEventTextSize),
          is_number ? std::to_string(static_cast<int64_t>(label.number)) : std::string(text));
    }
    return labels_.Add(set);
  }

  Sum SumOf(const Sample& sample) {
    Sum sum{.thread = ThreadOf(sample.labels),
            .stack = stacks_.Add(sample.locations),
            .labels = LabelsOf(sample.labels),
            .samples = columns_.samples.In(sample),
            .cpu_ns = columns_.cpu_ns.In(sample),
            .wall_ns = columns_.wall_ns.In(sample),
            .allocated_objects = columns_.allocated_objects.In(sample),
            .allocated_bytes = columns_.allocated_bytes.In(sample),
            .live_objects = columns_.live_objects.In(sample),
            .live_bytes = columns_.live_bytes.In(sample),
            .waits = columns_.waits.In(sample),
            .waited_ns = columns_.waited_ns.In(sample),
            .exceptions = columns_.exceptions.In(sample),
            .other = columns_.other.In(sample)};
    for (const Sample::Label& label : sample.labels) {
      if (profile_.Text(label.key) == "state") sum.state = profile_.Text(label.text);
      if (profile_.Text(label.key) == "lock") sum.lock = profile_.Text(label.text);
    }
    return sum;
  }

  Status AddSample(std::string_view message) {
    const auto place = [&] { return AtByte(message.data() - bytes_.data()); };
    try {
      DecodeSample(message, sample_);
      if (sample_.values.size() != profile_.types.size()) {
        builder_.MarkDamaged(place(), "a sample has not one value of each type");
        return {};
      }
      if (std::ranges::any_of(sample_.values, [](uint64_t value) { return value > INT64_MAX; })) {
        return Fail(
            "{} has a negative value at {}, as the difference of two profiles does: give both to "
            "'hotwick diff'",
            name_, place());
      }
      sums_.push_back(SumOf(sample_));
    } catch (const protozero::exception&) {
      builder_.MarkDamaged(place(), "a sample is not sound, or has over 131,072 frames");
      if (++bad_samples_ > kMaxBadSamples) {
        return Fail("{}, and in thousands of other places: copy it again",
                    builder_.recording().problem);
      }
      return {};
    }
    const Sum& sum = sums_.back();
    if (builder_.full() || std::max({sum.cpu_ns, sum.wall_ns, sum.allocated_bytes, sum.live_bytes,
                                     sum.waited_ns}) > kMaxValue) {
      return builder_.OverLimit(place());
    }
    if (!stacks_.full() && labels_.memory() <= kMaxLabelBytes && processes_.size() <= kMaxProcesses)
      return {};
    return Fail(
        "{} is over a limit at {}: it may have 100,000 processes, 1 GB of labels, and 500 million "
        "frames in all "
        "stacks together",
        name_, place());
  }

  std::vector<std::string> Notes() const {
    std::vector<std::string> notes = columns_.notes;
    const Recording& all = builder_.recording();
    const auto is_unlock = [&](const Sum& sum) {
      if (sum.stack == recording::kNoStack) return false;
      const std::string& leaf = all.frames[all.stacks[sum.stack].frame].name;
      return leaf.ends_with("Unlock") || leaf.starts_with("runtime.unlock") ||
             leaf == "runtime._LostContendedRuntimeLock";
    };
    if (columns_.waited_ns) {
      notes.emplace_back("A profile has only sums, so the longest wait is a stack's mean.");
    }
    if (columns_.waited_ns && !sums_.empty() && std::ranges::all_of(sums_, is_unlock)) {
      notes.emplace_back(recording::kHoldersNote);
    }
    if (columns_.live_bytes && !columns_.allocated_bytes) {
      notes.emplace_back(
          "The profile has only what is in use, so that is all that counts as allocated.");
    }
    return notes;
  }

  static constexpr size_t kMaxBadSamples = 10'000;

  std::string_view bytes_;
  const std::string& name_;
  const Profile& profile_;
  Builder& builder_;
  Columns columns_;
  Stacks stacks_;
  bool ours_ = IsOurs();
  recording::LabelTable labels_{builder_.recording().label_sets};
  Sample sample_;  // Kept for its memory.
  std::vector<Sum> sums_;
  std::map<uint32_t, uint32_t> processes_;  // Their indexes, by pid.
  size_t bad_samples_ = 0;
};

}  // namespace
}  // namespace pprof

bool BeginsAsPprof(std::string_view head) { return pprof::BeginsAsProfile(head); }

Result<recording::Recording> ParsePprof(std::string_view bytes, const std::string& name) {
  Builder builder(name);
  const Result<pprof::Profile> profile = pprof::IndexProfile(bytes, name, builder);
  if (!profile) return profile.error();
  return pprof::Importer(bytes, name, *profile, builder).Import();
}

}  // namespace hotwick::imports
