#include "agent/core/probe_session.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "agent/probe/session.h"

namespace hotwick::agent {

static_assert(sizeof(wire::HitRecord) + wire::kMaxHitValueBytes <= kMaxEventBytes);

ProbeSession::~ProbeSession() {
  if (!begun()) return;
  probes::Stop();
  probes::End();
}

std::optional<wire::Refusal> ProbeSession::Begin() {
  std::array<char, sizeof(wire::ProbePlan)> buffer;
  const auto plan = wire::Parse<wire::ProbePlan>(channel_.Receive(buffer));
  if (!plan) return wire::Refusal::Of("its agent did not get the probe");
  reporter_ = std::make_unique<probes::Reporter>(static_cast<Output&>(*this));
  if (reporter_ == nullptr) return wire::Refusal::Of("it has no memory to spare");
  const auto send = [](const void* channel, std::string_view packet) {
    static_cast<const Channel*>(channel)->SendBytes(packet);
  };
  const std::string_view why = probes::Begin(*plan, {send, &channel_});
  if (why.empty()) {
    stacks_.emplace(probes::Stacks());
    return std::nullopt;
  }
  reporter_.reset();
  return wire::Refusal::Of(why);
}

void ProbeSession::WriteHit(const RawSample& sample, StackWalker& walker) {
  if (!begun()) return;
  wire::HitRecord hit{};
  std::memcpy(&hit, sample.event(), sizeof(hit));
  if (!reporter_->Precede(hit) || !output_.MakeRoom()) return probes::Reporter::CountDropped(hit);
  const StackWalker::Stack stack = stacks_->StackOf(sample, walker);
  const std::string_view values(reinterpret_cast<const char*>(sample.event()) + sizeof(hit),
                                hit.value_bytes);
  const size_t room = (wire::kMaxRecordBytes - kMaxEventBytes) / sizeof(wire::FrameId);
  const auto frames = stack.frames.first(std::min(stack.frames.size(), room));
  hit.time_ns = sample.record.time_ns;
  hit.tid = sample.record.tid;
  hit.truncated = stack.truncated || frames.size() < stack.frames.size() ? 1 : 0;
  if (!output_.Write(hit, values, BytesOfItems(frames))) probes::Reporter::CountDropped(hit);
  output_.Hurry();
}

void ProbeSession::EndBatch(bool last) {
  if (begun()) reporter_->EndBatch(last);
}

bool ProbeSession::Write(wire::RecordType type, std::string_view record, std::string_view tail) {
  if (type != wire::RecordType::kTally) output_.Hurry();
  return output_.WriteBytes(type, record, tail);
}

}  // namespace hotwick::agent
