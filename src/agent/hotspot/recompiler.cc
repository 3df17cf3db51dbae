#include "agent/hotspot/recompiler.h"

#include <algorithm>

#include "agent/core/agent.h"
#include "agent/core/agent_thread.h"
#include "agent/hotspot/java_names.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/sort.h"

namespace hotwick::hotspot {
namespace {

using Outcome = ClassToRefresh::Outcome;

constexpr uint32_t kHotSamples = 10;
constexpr size_t kClassesPerRound = 8;
constexpr size_t kMaxClasses = 256;
constexpr uint64_t kPauseNs = base::kNsPerSecond;

}  // namespace

bool Recompiler::Class::hot() const { return in_old_code >= kHotSamples; }

// A call that is under way when its class is retransformed is interpreted until it returns, which a
// program's main loop never does. So next to none of the time may be such a loop's own.
bool Recompiler::Class::looping() const { return in_own_loop > in_old_code / 50; }

void Recompiler::OnSample(const Site& site) {
  const uintptr_t holder = methods_.ModifiableClassOf(site.owner);
  Class* known = classes_.Find(holder);
  if (Name name; known == nullptr && holder != 0 && methods_.ReadClassName(holder, name)) {
    Class added{.name_hash = base::HashText(name.view()), .method = site.owner};
    const Name dotted = FrameName(name.view(), {});
    added.name.Append(base::Head(dotted.view(), dotted.size() - 1));
    known = classes_.Put(holder, added);
    if (known == nullptr)
      names_.Note("--recompile passed over some classes, as it had met too many.");
  }
  if (known == nullptr) return;
  known->in_old_code += site.inexact ? 1 : 0;
  known->in_own_loop += site.in_own_loop ? 1 : 0;
}

void Recompiler::Advance() {
  if (thread_ && round_is_over_.load()) EndRound();
  if (agent::SessionIsEnding()) return;
  if (!thread_ && tried_ < kMaxClasses && base::MonotonicNs() >= next_round_ns_) BeginRound();
}

void Recompiler::BeginRound() {
  round_keys_.Clear();
  round_.Clear();
  classes_.ForEach([&](uintptr_t key, const Class& known) {
    if (known.hot() && !known.looping() && !known.outcome) (void)round_keys_.Push(key);
  });
  base::HeapSort(round_keys_, std::greater(),
                 [&](uintptr_t key) { return classes_.Find(key)->in_old_code; });
  // At the first retransformation many JVMs discard all code, and then no other is needed.
  round_keys_.Truncate(std::min(any_refreshed_ ? kClassesPerRound : 1, kMaxClasses - tried_));
  for (const uintptr_t key : round_keys_) {
    const Class& known = *classes_.Find(key);
    if (!round_.Push({known.name_hash, known.method})) return;
  }
  if (round_.empty()) return;

  const auto body = [](void* argument) -> void* {
    auto& self = *static_cast<Recompiler*>(argument);
    RefreshClasses(self.vm_, self.methods_.layout(), self.process_,
                   {self.round_.data(), self.round_.size()});
    self.round_is_over_.store(true);
    return nullptr;
  };
  round_is_over_.store(false);
  thread_ = agent::StartAgentThread(body, this, agent::SessionSignal());
}

void Recompiler::EndRound() {
  if (!thread_) return;
  pthread_join(*thread_, nullptr);
  thread_.reset();
  const bool first = !any_refreshed_;
  for (size_t index = 0; index < round_.size(); ++index) {
    classes_.Find(round_keys_[index])->outcome = round_[index].outcome;
    any_refreshed_ |= round_[index].outcome == Outcome::kRefreshed;
  }
  if (first && any_refreshed_) {
    // Only code that is still sampled after that is still there.
    classes_.ForEach([](uintptr_t, Class& known) {
      if (!known.looping()) known.in_old_code = known.in_own_loop = 0;
    });
  }
  tried_ += round_.size();
  next_round_ns_ = base::MonotonicNs() + kPauseNs;
}

template <typename Test>
void Recompiler::NoteClasses(std::string_view what, Test test) {
  constexpr size_t kMostNamed = 8;
  round_keys_.Clear();
  classes_.ForEach([&](uintptr_t key, const Class& known) {
    if (test(known)) (void)round_keys_.Push(key);
  });
  if (round_keys_.empty()) return;
  base::HeapSort(round_keys_, std::greater(),
                 [&](uintptr_t key) { return classes_.Find(key)->in_old_code; });
  Name note;
  note.Append("--recompile ").Append(what);
  for (size_t index = 0; index < std::min(round_keys_.size(), kMostNamed); ++index) {
    note.Append(index == 0 ? ": " : ", ").Append(classes_.Find(round_keys_[index])->name.view());
  }
  if (round_keys_.size() > kMostNamed) {
    note.Append(" and ").AppendNumber(round_keys_.size() - kMostNamed).Append(" more");
  }
  names_.Note(note.Append('.').view());
}

Recompiler::~Recompiler() {
  EndRound();
  const auto ended = [](Outcome outcome) {
    return [outcome](const Class& known) { return known.outcome == outcome; };
  };
  NoteClasses("had these classes compiled again", ended(Outcome::kRefreshed));
  NoteClasses("left these classes alone, as another agent's edits would have changed",
              ended(Outcome::kEditedByAnother));
  NoteClasses("left these classes alone, as reflection might have lost data about them",
              ended(Outcome::kWouldLoseAttribute));
  NoteClasses("could not retransform these classes", ended(Outcome::kFailed));
  NoteClasses("left these classes alone, as it takes at most 256 in a recording",
              [&](const Class& known) {
                return tried_ == kMaxClasses && known.hot() && !known.looping() && !known.outcome;
              });
  NoteClasses("left these classes alone, as a running loop would have stayed interpreted",
              [](const Class& known) {
                return known.outcome ? known.outcome == Outcome::kHasRunningLoop
                                     : known.hot() && known.looping();
              });
}

}  // namespace hotwick::hotspot
