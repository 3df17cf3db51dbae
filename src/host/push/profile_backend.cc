#include "host/push/profile_backend.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/clock.h"
#include "host/push/parcels.h"

namespace hotwick::push {

using analysis::Event;
using recording::Recording;
using store::Fate;

template <typename Item>
void ProfileBackend::AddBodies(Recording& segment, std::vector<Item> Recording::*member,
                               std::vector<Item> items, Part& part,
                               std::vector<std::string>& bodies) const {
  if (items.empty()) return;
  if (items.size() <= kMostSamples) {
    part.number = static_cast<uint32_t>(bodies.size());
    std::memcpy(&part.id[12], &part.number, sizeof(part.number));
    std::swap(segment.*member, items);
    Encoded encoded = Encode(segment, part);
    std::swap(segment.*member, items);
    if (encoded.unpacked_bytes <= kMostBytes || items.size() == 1) {
      return bodies.push_back(std::move(encoded.body));
    }
  }
  const auto middle = items.begin() + std::ssize(items) / 2;
  AddBodies(segment, member, {items.begin(), middle}, part, bodies);
  AddBodies(segment, member, {middle, items.end()}, part, bodies);
}

std::vector<std::string> ProfileBackend::MakeBodies(Recording segment,
                                                    const store::SegmentId& id) const {
  Prepare(segment);
  const auto samples = std::exchange(segment.samples, {});
  const auto allocations = std::exchange(segment.allocations, {});
  const auto events = std::exchange(segment.events, {});
  std::vector<std::string> bodies;
  for (const Event event : analysis::RecordedEvents(segment.settings)) {
    Part part{event};
    std::memcpy(part.id.data(), &id.run, sizeof(id.run));
    std::memcpy(&part.id[8], &id.sequence, sizeof(id.sequence));
    if (event == Event::kCpu) AddBodies(segment, &Recording::samples, samples, part, bodies);
    if (event == Event::kAlloc)
      AddBodies(segment, &Recording::allocations, allocations, part, bodies);
    std::vector<recording::TimedEvent> timed;
    std::ranges::copy_if(events, std::back_inserter(timed), [&](const auto& each) {
      return analysis::EventOf(each.kind) == event && analysis::IsSample(each);
    });
    AddBodies(segment, &Recording::events, std::move(timed), part, bodies);
  }
  return bodies;
}

Attempt ProfileBackend::SendSome(store::Spool& spool) {
  std::vector<store::Spool::Parcel> parcels = spool.TakeOldest(1);
  if (parcels.empty()) return {};
  store::Spool::Parcel& parcel = parcels.front();
  const auto age =
      std::chrono::nanoseconds(base::UnixNs()) - std::chrono::milliseconds(parcel.id.start_ms);
  if (max_age_.count() != 0 && age > max_age_) {
    spool.Remove(parcel.id, Fate::kTooOld);
    return {"a segment has waited for longer than max_age"};
  }
  Result<Recording> segment = ReadParcel(parcel, spool);
  if (!segment) return {segment.error().message, IsPassing(segment.error())};

  const std::vector<std::string> bodies = MakeBodies(std::move(*segment), parcel.id);
  while (parcel.delivered < bodies.size()) {
    Request request = MakeRequest();
    request.body = bodies[parcel.delivered];
    Result<Reply> reply = http_.Post(request);
    if (!reply) return {reply.error().message, true};
    const Verdict verdict = Judge(*reply);
    if (verdict == Verdict::kRetry) return {reply->complaint, true, reply->retry_after};
    // Its other profiles may yet be taken.
    if (verdict == Verdict::kRejected) rejected_ = {parcel.id, reply->complaint};
    spool.CountDelivered(parcel);
  }
  const bool was_rejected = rejected_.first == parcel.id;
  spool.Remove(parcel.id, was_rejected ? Fate::kRejected : Fate::kSent);
  return {.problem = was_rejected ? rejected_.second : "", .rejected = was_rejected};
}

}  // namespace hotwick::push
