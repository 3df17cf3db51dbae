#include "agent/hotspot/parked_watcher.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "agent/hotspot/agent_threads.h"
#include "agent/hotspot/java_stacks.h"
#include "agent/hotspot/jdk_fields.h"
#include "agent/hotspot/signal/java_labels.h"
#include "agent/hotspot/virtual_threads.h"
#include "base/hash.h"
#include "base/text.h"

namespace hotwick::hotspot {
namespace {

using base::kNsPerMs;

// After a round, the watcher rests this many times the CPU time that it took.
constexpr uint64_t kRestFactor = 60;
constexpr uint64_t kRoundCostNs = 8 * kNsPerMs;
constexpr uint64_t kShortestRestNs = 5 * kNsPerMs;
// How soon a program's first virtual thread is noticed.
constexpr uint64_t kIdleRestNs = 50 * kNsPerMs;
// Threads in a round. The first takes the most, as it may be the only one.
constexpr uint64_t kMostThreads = 2048;
constexpr uint64_t kFewestThreads = 64;

// To the JVM a sleep, a read and a wait for a Lock are all parks. Those have no state here, and the
// recorder tells them apart by their frames.
std::string_view StateOf(jint jvmti_state) {
  if ((jvmti_state & JVMTI_THREAD_STATE_RUNNABLE) != 0) return "runnable";
  return (jvmti_state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) != 0 ? "blocked" : "";
}

// The threads of one round, counted by their stack, state and labels.
class Tally {
 public:
  explicit Tally(agent::RingOutput& output) : output_(output) {}

  // `each` is the event of one thread, but for its state and labels.
  void Begin(const agent::TimedEvent& each) { each_ = each; }

  void Add(const agent::EventStack& stack, std::string_view state, std::string_view labels,
           uint64_t threads) {
    const uint64_t key = base::HashText(agent::BytesOfItems(stack.frames),
                                        base::HashText(state, base::HashText(labels)));
    if (Group* group = groups_.Find(key)) {
      group->threads += threads;
      return;
    }
    const Group group{state,           threads,        frames_.size(), stack.frames.size(),
                      stack.truncated, labels_.size(), labels.size()};
    if (!frames_.Append(stack.frames) || !labels_.Append(labels) ||
        groups_.Put(key, group) == nullptr) {
      Write(stack, state, labels, threads);
    }
  }

  void End() {
    groups_.ForEach([&](uint64_t /*key*/, const Group& group) {
      Write({frames_.view().subspan(group.first, group.depth), group.truncated}, group.state,
            {labels_.data() + group.first_label, group.label_bytes}, group.threads);
    });
    groups_.Clear();
    frames_.Clear();
    labels_.Clear();
  }

 private:
  struct Group {
    std::string_view state;
    uint64_t threads;
    size_t first, depth;
    bool truncated;
    size_t first_label, label_bytes;
  };

  void Write(agent::EventStack stack, std::string_view state, std::string_view labels,
             uint64_t threads) {
    agent::TimedEvent event = each_;
    event.weight *= threads;
    event.texts = {state};
    const base::Mutex::Lock lock(output_.mutex());
    wire::FrameId not_begun{};
    if (stack.frames.empty()) {
      not_begun = output_.names().StubFrame("[not yet run]");
      stack.frames = {&not_begun, 1};
    }
    // A round's events share their time, so one without labels must not get those of a lost one.
    if (g_java_labels.copy_count.load() != 0 &&
        !output_.Write(wire::LabelledRecord{event.time_ns, event.tid}, labels)) {
      return agent::CountDropped(event.kind, event.weight);
    }
    agent::WriteEvent(output_, event, stack);
  }

  agent::RingOutput& output_;
  agent::TimedEvent each_;
  base::FlatMap<Group> groups_{4 * kMostThreads};
  base::Array<wire::FrameId> frames_{size_t{1} << 18};
  base::Array<char> labels_{size_t{1} << 20};
};

// What needs a Java thread.
class Rounds {
 public:
  Rounds(const Jvm& jvm, JNIEnv* jni, const agent::WatchContext& context)
      : context_(context),
        threads_(jvm, jni),
        stacks_(jvm, context),
        id_(jvm, jni, "java.lang.Thread", "tid", 'J') {}

  bool HasWork() { return threads_.InUse(); }

  // Returns the CPU time that it took.
  uint64_t Run(const agent::TimedEvent& each) {
    const uint64_t start = base::ClockNs(CLOCK_THREAD_CPUTIME_ID);
    uint64_t seen = 0;
    bool thinned = false;
    tally_.Begin(each);
    threads_.ForEach(most_, [&](jthread thread, uint64_t stands_for) {
      ++seen;
      thinned |= stands_for > 1;
      Sample(thread, stands_for);
    });
    tally_.End();
    const uint64_t cost = base::ClockNs(CLOCK_THREAD_CPUTIME_ID) - start;
    // With few threads, what a round costs anyway says little about what more would.
    const uint64_t affordable = std::min(seen, most_) * kRoundCostNs / (cost + 1);
    most_ = std::clamp(cost > kRoundCostNs ? affordable : std::max(most_, affordable),
                       kFewestThreads, kMostThreads);
    ++count_;
    seen_ += seen;
    covered_ns_ += each.duration_ns;
    NoteLimits(thinned);
    return cost;
  }

  void NoteRate() const {
    if (seen_ == 0 || covered_ns_ <= 2 * count_ * context_.interval_ns) return;
    base::Text<256> note;
    note.Append("To keep the cost low, parked virtual threads were read only every ")
        .AppendNumber(covered_ns_ / count_ / kNsPerMs)
        .Append(" ms on average, about ")
        .AppendNumber((seen_ + count_ - 1) / count_)
        .Append(" at a time; weights keep the totals right.");
    context_.Note(note.view());
  }

 private:
  // A mounted thread is sampled on its carrier.
  void Sample(jthread thread, uint64_t stands_for) {
    if (threads_.IsMounted(thread)) return;
    const uint64_t labels_before = base::HashText(LabelsOf(thread));
    const auto stack = stacks_.Take(thread);
    std::string_view labels = LabelsOf(thread);
    if (!stack || threads_.IsMounted(thread)) return;
    // It may have run meanwhile, and turned to other work.
    if (base::HashText(labels) != labels_before) {
      labels = {};
      ++agent::g_labels.lost_samples;
    }
    tally_.Add(stack->named, StateOf(stack->state), labels, stands_for);
  }

  // Valid until the next call.
  std::string_view LabelsOf(jthread thread) {
    if (g_java_labels.copy_count.load() == 0) return {};
    agent::LabelText text(agent::g_labels.memory.load(), label_room_.data());
    AddLabelsOfId(id_.LongOf(thread), text);
    return {label_room_.data(), text.size()};
  }

  void NoteLimits(bool thinned) {
    if (thinned) {
      context_.Note(
          "There were too many virtual threads to read them all each time, so a random share was "
          "read and weighted to stand for the rest; a stack that few of them had may be missing.");
    }
    if (threads_.SomeAreTooDeep()) {
      context_.Note("Parked virtual threads in scopes that are nested over 32 deep are missing.");
    }
    if (threads_.SomeAreUntracked()) {
      context_.Note(
          "Parked virtual threads that no executor or scope started are missing, as the JDK does "
          "not track them; start it with -Djdk.trackAllThreads=true.");
    }
  }

  const agent::WatchContext& context_;
  VirtualThreads threads_;
  JavaStacks stacks_;
  JdkField id_;
  alignas(wire::ThreadLabels) std::array<char, agent::kLabelRoomBytes> label_room_;
  Tally tally_{context_.output};
  uint64_t most_ = kMostThreads;
  // Of all rounds so far.
  uint64_t count_ = 0;
  uint64_t seen_ = 0;
  uint64_t covered_ns_ = 0;
};

class ParkedWatcher final : public agent::EventWatcher {
 public:
  ParkedWatcher(const Jvm& jvm, const std::atomic<bool>& live, const agent::WatchContext& context)
      : jvm_(jvm), live_(live), context_(context) {}

  ~ParkedWatcher() override {
    if (!rounds_) return;
    rounds_.reset();
    jvm_.vm->DetachCurrentThread();
  }

  std::string_view Start() override {
    covered_ns_ = base::MonotonicNs();
    return {};
  }

  uint64_t Poll() override {
    constexpr int kFirstWithVirtualThreads = 21;
    if (jvm_.java_version < kFirstWithVirtualThreads) return EventWatcher::Poll();
    const uint64_t rest = std::max({Round(), context_.interval_ns, kShortestRestNs});
    // A program's own period must not fall in step with ours.
    return rest - base::Hash(covered_ns_) % (rest / 4);
  }

  void Finish() override {
    if (!rounds_) return;
    Round();
    rounds_->NoteRate();
  }

 private:
  // What a round finds stands for the whole intervals since the one before. Returns the rest that
  // it calls for.
  uint64_t Round() {
    if (!Attach()) return tried_ ? base::kNsPerSecond : 0;
    const uint64_t start = base::MonotonicNs();
    const uint64_t elapsed = start - covered_ns_;
    const uint64_t intervals = elapsed / context_.interval_ns;
    const uint64_t duration = intervals * context_.interval_ns;
    covered_ns_ += duration;
    if (!rounds_->HasWork()) return kIdleRestNs;
    if (intervals == 0) return 0;
    const uint64_t cost = rounds_->Run({.time_ns = base::UnixNs() - elapsed,
                                        .duration_ns = duration,
                                        .weight = intervals,
                                        .tid = wire::kVirtualThreads});
    return std::max(cost * kRestFactor, RestForCarriers(base::MonotonicNs() - start));
  }

  // Where a take holds back the carriers, the time that a round has waited counts too, up to a
  // limit, as it may have waited for a collection.
  uint64_t RestForCarriers(uint64_t round_ns) const {
    constexpr uint64_t kLongestRestNs = 900 * kNsPerMs;
    if (!JavaStacks::HoldsBackCarriers(jvm_)) return 0;
    return std::min(round_ns * kRestFactor, kLongestRestNs);
  }

  bool Attach() {
    // It fails on a full heap, where each attempt costs the program full collections.
    if (!live_.load() || std::exchange(tried_, true)) return rounds_.has_value();
    if (JNIEnv* jni = AttachAgentThread(jvm_.vm, "hotwick-parked")) {
      rounds_.emplace(jvm_, jni, context_);
    } else {
      context_.Note(
          "Parked virtual threads are missing, as the JVM had no room for another thread.");
    }
    return rounds_.has_value();
  }

  const Jvm& jvm_;
  const std::atomic<bool>& live_;
  const agent::WatchContext& context_;
  std::optional<Rounds> rounds_;
  bool tried_ = false;
  uint64_t covered_ns_ = 0;
};

}  // namespace

std::unique_ptr<agent::EventWatcher> NewParkedWatcher(const Jvm& jvm, const std::atomic<bool>& live,
                                                      const agent::WatchContext& context) {
  return std::make_unique<ParkedWatcher>(jvm, live, context);
}

}  // namespace hotwick::hotspot
