#include "agent/core/jitdump_marker.h"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "base/pages.h"
#include "wire/code_records.h"

namespace hotwick::agent {
namespace {

constinit void* g_page = nullptr;

}  // namespace

std::optional<wire::Refusal> RenewJitdumpMarker(const Channel& channel, uint64_t features) {
  if ((features & wire::kMapCode) == 0) return std::nullopt;
  if (g_page != nullptr) munmap(std::exchange(g_page, nullptr), base::kPageSize);
  if ((features & wire::kMapLines) == 0) return std::nullopt;

  Channel::Buffer buffer;
  int fd = -1;
  const bool announced = wire::Parse<wire::JitdumpFile>(channel.Receive(buffer, &fd)).has_value();
  if (fd < 0) return wire::Refusal::Of("it has no descriptor to spare");
  void* page = announced ? mmap(nullptr, base::kPageSize, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0)
                         : MAP_FAILED;
  close(fd);
  if (page == MAP_FAILED) {
    return wire::Refusal::Of(
        "it may not map the jitdump as code, which is how perf finds one; choose another folder "
        "with --jitdump-dir");
  }
  g_page = page;
  return std::nullopt;
}

}  // namespace hotwick::agent
