#include "host/recorder/triggers/kernel_sampler.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <optional>
#include <span>

#include "arch/host/recorder/machine.h"
#include "host/recorder/triggers/perf_event.h"
#include "wire/records.h"

namespace hotwick::recorder {
namespace {

// A page of control, and then 32 KB of data in whole pages.
size_t PageBytes() { return sysconf(_SC_PAGESIZE); }
size_t DataBytes() { return std::max<size_t>(32 << 10, PageBytes()); }
size_t RingBytes() { return PageBytes() + DataBytes(); }

// The words after a sample's header: a count, that many addresses with the innermost first, the
// registers' ABI, and the user's sp and pc.
std::optional<KernelSample> ParseSample(std::span<const uint64_t> words) {
  if (words.size() < 4 || words[0] != words.size() - 4) return std::nullopt;
  KernelSample sample{wire::PlaceOf(words.back(), words[words.size() - 2])};
  for (size_t index = words[0]; index > 0; --index) {
    // Values from PERF_CONTEXT_MAX up are headings. All but the innermost are return addresses.
    if (words[index] < PERF_CONTEXT_MAX) sample.addresses.push_back(words[index] - 1);
  }
  if (sample.addresses.empty()) return std::nullopt;
  ++sample.addresses.back();
  return sample;
}

}  // namespace

std::unique_ptr<KernelSampler> KernelSampler::Open(pid_t thread, uint64_t period_ns) {
  perf_event_attr attributes = SoftwareEvent(PERF_COUNT_SW_CPU_CLOCK, period_ns);
  attributes.exclude_user = 1;
  attributes.exclude_callchain_user = 1;
  attributes.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;
  attributes.sample_regs_user = kPerfSpAndPc;
  os::Fd event = OpenPerfEvent(attributes, thread);
  if (!event) return nullptr;
  void* ring = mmap(nullptr, RingBytes(), PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
  if (ring == MAP_FAILED) return nullptr;
  return std::make_unique<KernelSampler>(std::move(event), ring);
}

KernelSampler::~KernelSampler() { munmap(ring_, RingBytes()); }

std::vector<KernelSample> KernelSampler::Take() {
  auto& control = *static_cast<perf_event_mmap_page*>(ring_);
  const auto* data = static_cast<const uint64_t*>(ring_) + PageBytes() / sizeof(uint64_t);
  const size_t data_bytes = DataBytes();
  const auto word_at = [&](uint64_t position) {
    return data[position % data_bytes / sizeof(uint64_t)];
  };
  const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);

  std::vector<KernelSample> samples;
  std::vector<uint64_t> words;
  for (uint64_t position = control.data_tail; position < head;) {
    const auto header = std::bit_cast<perf_event_header>(word_at(position));
    const uint64_t end = position + header.size;
    words.clear();
    while ((position += sizeof(uint64_t)) < end) words.push_back(word_at(position));
    if (header.type != PERF_RECORD_SAMPLE) continue;
    if (auto sample = ParseSample(words)) samples.push_back(std::move(*sample));
  }
  std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
  return samples;
}

}  // namespace hotwick::recorder
