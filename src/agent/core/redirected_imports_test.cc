#include "agent/core/redirected_imports.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <array>
#include <optional>

namespace hotwick::agent {
namespace {

// One of two tools, each of which adds its own number to the count of processors.
template <int Added>
struct Tool {
  static int Count() { return Added + reinterpret_cast<int (*)()>(original.load())(); }
  void Begin(const void* code) {
    imports.emplace(code, std::array{RedirectedImports::Import{
                              "get_nprocs", reinterpret_cast<void*>(Count), &original}});
  }

  static inline std::atomic<void*> original = nullptr;
  std::optional<RedirectedImports> imports;
};

TEST(RedirectedImports, OursNeverComesToCallItselfWhenAnotherToolOverlaps) {
  void* library = dlopen("libstdc++.so.6", RTLD_NOW);
  ASSERT_NE(library, nullptr);
  void* code = dlsym(library, "_ZNSt6thread20hardware_concurrencyEv");
  ASSERT_NE(code, nullptr);
  const auto count = reinterpret_cast<int (*)()>(code);
  const int real = count();
  Tool<1000> ours;
  Tool<20000> other;

  ours.Begin(code);
  void* const original = Tool<1000>::original.load();
  other.Begin(code);
  ours.imports.reset();
  ours.Begin(code);
  ASSERT_EQ(Tool<1000>::original.load(), original);
  EXPECT_EQ(count(), real + 21000);
  ours.imports.reset();

  other.imports.reset();  // It puts ours back.
  ours.Begin(code);
  ASSERT_EQ(Tool<1000>::original.load(), original);
  EXPECT_EQ(count(), real + 1000);
  ours.imports.reset();
  EXPECT_EQ(count(), real);
}

}  // namespace
}  // namespace hotwick::agent
