#pragma once

// As much of COM as the profiling interfaces need. An object is a pointer to a table of functions,
// each of which takes the object first.

#include <array>
#include <cstddef>
#include <cstdint>

namespace hotwick::agent::coreclr {

using Hresult = int32_t;
inline constexpr Hresult kOk = 0;
inline constexpr auto kFail = static_cast<Hresult>(0x80004005);
inline constexpr auto kNoInterface = static_cast<Hresult>(0x80004002);

struct Guid {
  uint32_t first;
  uint16_t second;
  uint16_t third;
  std::array<uint8_t, 8> rest;

  // The groups as a GUID is written, with the last two joined.
  static constexpr Guid Of(uint32_t first, uint16_t second, uint16_t third, uint64_t rest) {
    Guid guid{first, second, third, {}};
    for (size_t i = 0; i < 8; ++i) guid.rest[i] = static_cast<uint8_t>(rest >> (56 - 8 * i));
    return guid;
  }

  constexpr bool operator==(const Guid&) const = default;
};

struct ComObject {
  void* const* methods;
};

// The method in `kSlot` of an interface.
template <size_t kSlot, typename... Parameters>
struct ComMethod {
  // True on success.
  bool operator()(ComObject* object, Parameters... arguments) const {
    return StatusOf(object, arguments...) >= 0;
  }
  Hresult StatusOf(ComObject* object, Parameters... arguments) const {
    using Function = Hresult (*)(ComObject*, Parameters...);
    return reinterpret_cast<Function>(object->methods[kSlot])(object, arguments...);
  }
};

inline constexpr ComMethod<0, const Guid*, ComObject**> kQueryInterface;
inline constexpr ComMethod<2> kRelease;

}  // namespace hotwick::agent::coreclr
