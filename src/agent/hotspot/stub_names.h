#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/array.h"
#include "base/text.h"

namespace hotwick::hotspot {

// The stubs that the JVM has announced. Many share a blob, whose own name says little.
struct Stub {
  uintptr_t start = 0;
  uintptr_t end = 0;
  base::Text<63> name;
};

// All are for any thread.
void AddStub(std::string_view name, uintptr_t start, uintptr_t end);
// The smallest stub around `address`.
std::optional<Stub> FindStub(uintptr_t address);
std::optional<Stub> FindStubNamed(std::string_view name);
void CopyStubs(base::Array<Stub>& stubs);

}  // namespace hotwick::hotspot
