#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "host/os/file.h"

namespace hotwick::recorder {

struct KernelSample {
  uint32_t place;                   // wire::PlaceOf the user code that entered the kernel.
  std::vector<uint64_t> addresses;  // Outermost first, each inside its instruction.
};

// Samples one thread's kernel stacks into a perf ring. It raises no signal.
class KernelSampler {
 public:
  // Null unless this user may see the kernel: root, CAP_PERFMON, or perf_event_paranoid below 2.
  static std::unique_ptr<KernelSampler> Open(pid_t thread, uint64_t period_ns);

  KernelSampler(os::Fd event, void* ring) : event_(std::move(event)), ring_(ring) {}
  KernelSampler(const KernelSampler&) = delete;
  KernelSampler& operator=(const KernelSampler&) = delete;
  ~KernelSampler();

  // The samples since the last call. Those that did not fit the ring are simply not there.
  std::vector<KernelSample> Take();

 private:
  os::Fd event_;
  void* ring_;
};

}  // namespace hotwick::recorder
