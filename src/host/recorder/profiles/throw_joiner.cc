#include "host/recorder/profiles/throw_joiner.h"

#include <utility>

#include "base/clock.h"
#include "host/recorder/profiles/labels.h"
#include "wire/throw_parts.h"

namespace hotwick::recorder {
namespace {

constexpr uint64_t kPatienceNs = 5 * base::kNsPerSecond;
constexpr size_t kMostHeldBytes = size_t{64} << 20;

}  // namespace

uint64_t ThrowJoiner::Part::key() const { return event.numbers[wire::kThrowKeySlot]; }

bool ThrowJoiner::Part::Is(uint64_t flag) const {
  const uint64_t flags = event.numbers[wire::kThrowFlagsSlot];
  return flags != wire::kNotKnown && (flags & flag) != 0;
}

size_t ThrowJoiner::Part::Bytes() const {
  // A model's type is also its key.
  return sizeof(Part) + stack.size() * sizeof(uint32_t) + labels.size() + 2 * texts[0].size() +
         texts[1].size() + texts[2].size();
}

bool ThrowJoiner::Hold(const Part& part) {
  if (held_bytes_ + part.Bytes() > kMostHeldBytes) {
    ++crowded_out_;
    return false;
  }
  held_bytes_ += part.Bytes();
  return true;
}

void ThrowJoiner::Add(const recording::TimedEvent& event, const recording::EventTexts& texts,
                      Stack stack, std::string_view labels) {
  Part part{event, {}, std::move(stack), std::string(labels)};
  std::ranges::copy(texts, part.texts.begin());
  if (part.Is(wire::kThrowAwaitsTexts | wire::kThrowLateTexts)) {
    Join(std::move(part));
  } else if (!part.Is(wire::kThrowRemainder)) {
    Write(part);
  } else if (Hold(part)) {
    remainders_.push_back(std::move(part));
  } else {
    WriteRemainder(std::move(part));
  }
}

void ThrowJoiner::Join(Part part) {
  if (auto other = halves_.extract(part.key())) {
    Part& late = other.mapped();
    held_bytes_ -= late.Bytes();
    if (part.Is(wire::kThrowLateTexts)) std::swap(part, late);
    for (size_t slot = 1; slot < part.texts.size(); ++slot) {
      if (!late.texts[slot].empty()) part.texts[slot] = std::move(late.texts[slot]);
    }
    return Write(part);
  }
  if (!Hold(part)) return Write(part);
  const uint64_t key = part.key();
  halves_.emplace(key, std::move(part));
}

void ThrowJoiner::Expire(uint64_t now_ns) {
  const auto overdue = [&](const Part& part) {
    return now_ns == UINT64_MAX || part.event.time_ns + kPatienceNs < now_ns;
  };
  std::erase_if(halves_, [&](const auto& entry) {
    if (!overdue(entry.second)) return false;
    held_bytes_ -= entry.second.Bytes();
    Write(entry.second);
    return true;
  });
  std::erase_if(remainders_, [&](const Part& remainder) {
    if (!HasModel(remainder) && !overdue(remainder)) return false;
    held_bytes_ -= remainder.Bytes();
    WriteRemainder(remainder);
    return true;
  });
}

void ThrowJoiner::Write(const Part& part) {
  if (part.Is(wire::kThrowLateTexts)) return;
  recording::TimedEvent event = part.event;
  event.numbers = wire::kNoNumbers;
  event.labels = LabelsIndex(writer_, part.labels);
  writer_.AddEvent(event, {part.texts[0], part.texts[1], part.texts[2]}, part.stack);
  if (part.Is(wire::kThrowInStorm)) KeepAsModel(part);
}

void ThrowJoiner::KeepAsModel(const Part& part) {
  if (const auto old = models_.find(part.texts[0]); old != models_.end()) {
    if (old->second.key() >= part.key()) return;
    held_bytes_ -= old->second.Bytes();
    models_.erase(old);
  }
  if (Hold(part)) models_.emplace(part.texts[0], part);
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
