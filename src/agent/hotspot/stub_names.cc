#include "agent/hotspot/stub_names.h"

#include "base/flat_map.h"
#include "base/hash.h"
#include "base/mutex.h"
#include "base/pages.h"

namespace hotwick::hotspot {
namespace {

struct Stubs : base::PageAllocated {
  base::FlatMap<Stub> by_range{8192};
};

constinit base::Mutex g_mutex;
constinit Stubs* g_stubs = nullptr;

}  // namespace

void AddStub(std::string_view name, uintptr_t start, uintptr_t end) {
  // There are thousands of these, and their blobs name them well enough.
  for (const std::string_view prefix : {"I2C/C2I", "vtable", "itable"}) {
    if (name.starts_with(prefix)) return;
  }
  Stub stub{start, end};
  stub.name.Append(name);
  const base::Mutex::Lock lock(g_mutex);
  if (g_stubs == nullptr) g_stubs = new Stubs;
  if (g_stubs != nullptr) g_stubs->by_range.Put(base::Hash(start, end), stub);
}

std::optional<Stub> FindStubNamed(std::string_view name) {
  const base::Mutex::Lock lock(g_mutex);
  std::optional<Stub> found;
  if (g_stubs == nullptr) return found;
  g_stubs->by_range.ForEach([&](uint64_t /*key*/, const Stub& stub) {
    if (stub.name.view() == name) found = stub;
  });
  return found;
}

void CopyStubs(base::Array<Stub>& stubs) {
  stubs.Clear();
  const base::Mutex::Lock lock(g_mutex);
  if (g_stubs == nullptr) return;
  g_stubs->by_range.ForEach([&](uint64_t /*key*/, const Stub& stub) { (void)stubs.Push(stub); });
}

std::optional<Stub> FindStub(uintptr_t address) {
  const base::Mutex::Lock lock(g_mutex);
  std::optional<Stub> best;
  if (g_stubs == nullptr) return best;
  g_stubs->by_range.ForEach([&](uint64_t /*key*/, const Stub& stub) {
    if (address < stub.start || address >= stub.end) return;
    if (!best || stub.end - stub.start < best->end - best->start) best = stub;
  });
  return best;
}

}  // namespace hotwick::hotspot
