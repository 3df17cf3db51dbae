#include "agent/core/hubs.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <string_view>

#include "agent/core/musl.h"
#include "agent/core/process_memory.h"
#include "agent/signal/labels.h"
#include "base/mutex.h"
#include "base/text.h"
#include "unwind/registers.h"

namespace hotwick::agent {
namespace {

constexpr uint32_t kWord = sizeof(uintptr_t);

constinit base::Mutex g_mutex;
constinit std::atomic<bool> g_searched = false;
constinit std::atomic<bool> g_unread = false;

// glibc keeps 32 values to a table, each behind a number. The first table is in the thread's
// control block, as are the pointers to the others. musl has one table, of plain values.
uint32_t InnerSlotOf(pthread_key_t key) {
  constexpr uint32_t kKeysPerTable = 32;
  if (RunsOnMusl()) return key * kWord;
  return key < kKeysPerTable ? KnownHub::kNoTable : (2 * (key % kKeysPerTable) + 1) * kWord;
}

KnownHub LearnSlots(const ProcessMemory& memory, uintptr_t address, pthread_key_t key) {
  constexpr int32_t kEnd = unwind::kControlBlockOffset + 2048;
  KnownHub hub{address, 0, InnerSlotOf(key)};
  void* before = pthread_getspecific(key);
  if (pthread_setspecific(key, &hub) != 0) return hub;
  for (int32_t slot = unwind::kControlBlockOffset; slot < kEnd && hub.slot == 0; slot += kWord) {
    auto value = memory.Load(unwind::ThreadPointer() + slot);
    if (hub.inner_slot != KnownHub::kNoTable && value.value_or(0) != 0) {
      value = memory.Load(*value + hub.inner_slot);
    }
    if (value == reinterpret_cast<uintptr_t>(&hub)) hub.slot = slot;
  }
  pthread_setspecific(key, before);
  return hub;
}

void OnMapping(const base::Text<160>& line) {
  if (line.view().ends_with(" /memfd:hotwick-c-v1 (deleted)") ||
      line.view().ends_with(" /memfd:hotwick-dotnet-v1 (deleted)")) {
    uintptr_t start = 0;
    std::from_chars(line.view().begin(), line.view().end(), start, 16);
    AddHub(start);
  }
}

}  // namespace

void AddHub(uintptr_t address) {
  const ProcessMemory memory;
  const auto found = memory.Load<wire::Hub>(address);
  if (!found || found->magic != wire::Hub::kMagic) return;
  const base::Mutex::Lock lock(g_mutex);
  const uint32_t count = g_labels.hub_count.load();
  if (std::ranges::count(g_labels.hubs, address, &KnownHub::address) != 0) return;
  if (count == g_labels.hubs.size()) return g_unread.store(true);
  g_labels.hubs[count] = LearnSlots(memory, address, found->key);
  if (g_labels.hubs[count].slot == 0) g_unread.store(true);
  g_labels.hub_count.store(count + 1);
}

void FindHubs() {
  if (g_searched.load()) return;
  const int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  std::array<char, 4096> buffer;
  base::Text<160> line;
  for (ssize_t size = 0; (size = read(file, buffer.data(), buffer.size())) > 0;) {
    for (std::string_view rest(buffer.data(), size); !rest.empty();) {
      const size_t end = std::min(rest.find('\n'), rest.size());
      line.Append(base::Head(rest, end));
      if (end == rest.size()) break;
      OnMapping(line);
      line = {};
      rest.remove_prefix(end + 1);
    }
  }
  close(file);
  g_searched.store(!RunsOnMusl());
}

bool SomeHubIsUnread() { return g_unread.load(); }

}  // namespace hotwick::agent
