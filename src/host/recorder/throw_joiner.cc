#include "host/recorder/throw_joiner.h"

#include <utility>

#include "base/clock.h"
#include "host/recorder/labels.h"
#include "wire/throw_parts.h"

namespace hotwick::recorder {
namespace {

constexpr uint64_t kPatienceNs = 5 * base::kNsPerSecond;
// Of each kind of part that is held.
constexpr size_t kMostHeld = size_t{1} << 15;

}  // namespace

uint64_t ThrowJoiner::Part::key() const { return event.numbers[wire::kThrowKeySlot]; }

bool ThrowJoiner::Part::Is(uint64_t flag) const {
  const uint64_t flags = event.numbers[wire::kThrowFlagsSlot];
  return flags != wire::kNotKnown && (flags & flag) != 0;
}

void ThrowJoiner::Add(const recording::TimedEvent& event, const recording::EventTexts& texts,
                      Stack stack, std::string_view labels) {
  Part part{event, {}, std::move(stack), std::string(labels)};
  std::ranges::copy(texts, part.texts.begin());
  if (part.Is(wire::kThrowAwaitsTexts | wire::kThrowLateTexts)) {
    Join(std::move(part));
  } else if (!part.Is(wire::kThrowRemainder)) {
    Write(part);
  } else if (remainders_.size() < kMostHeld) {
    remainders_.push_back(std::move(part));
  } else {
    WriteRemainder(std::move(part));
  }
}

void ThrowJoiner::Join(Part part) {
  if (auto other = halves_.extract(part.key())) {
    Part& late = other.mapped();
    if (part.Is(wire::kThrowLateTexts)) std::swap(part, late);
    for (size_t slot = 1; slot < part.texts.size(); ++slot) {
      if (!late.texts[slot].empty()) part.texts[slot] = std::move(late.texts[slot]);
    }
    return Write(part);
  }
  if (halves_.size() == kMostHeld) Write(halves_.extract(halves_.begin()).mapped());
  const uint64_t key = part.key();
  halves_.emplace(key, std::move(part));
}

void ThrowJoiner::Expire(uint64_t now_ns) {
  const auto overdue = [&](const Part& part) {
    return now_ns == UINT64_MAX || part.event.time_ns + kPatienceNs < now_ns;
  };
  std::erase_if(halves_, [&](const auto& entry) {
    if (overdue(entry.second)) Write(entry.second);
    return overdue(entry.second);
  });
  std::erase_if(remainders_, [&](const Part& remainder) {
    const bool due = HasModel(remainder) || overdue(remainder);
    if (due) WriteRemainder(remainder);
    return due;
  });
}

void ThrowJoiner::Write(const Part& part) {
  if (part.Is(wire::kThrowLateTexts)) return;
  recording::TimedEvent event = part.event;
  event.numbers = wire::kNoNumbers;
  event.labels = LabelsIndex(writer_, part.labels);
  writer_.AddEvent(event, {part.texts[0], part.texts[1], part.texts[2]}, part.stack);
  if (!part.Is(wire::kThrowInStorm) || models_.size() == kMostHeld) return;
  Part& model = models_.try_emplace(part.texts[0], part).first->second;
  if (model.key() < part.key()) model = part;
}

bool ThrowJoiner::HasModel(const Part& remainder) const {
  const auto model = models_.find(remainder.texts[0]);
  return model != models_.end() && model->second.key() >= remainder.key();
}

void ThrowJoiner::WriteRemainder(Part remainder) {
  if (HasModel(remainder)) {
    const Part& model = models_.at(remainder.texts[0]);
    remainder.event.thread = model.event.thread;
    remainder.texts = model.texts;
    remainder.stack = model.stack;
    remainder.labels = model.labels;
  } else {
    remainder.stack = {MarkerFrame(writer_, recording::kUnsampledFrame), remainder.stack.back()};
  }
  Write(remainder);
}

}  // namespace hotwick::recorder
