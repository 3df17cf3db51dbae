#pragma once

// Reads what a runtime has printed about its end.

#include <cstdint>
#include <string>
#include <string_view>

namespace hotwick::recorder {

struct LastWords {
  enum class Kind : uint8_t {
    kNone,   // They do not tell why.
    kFault,  // A signal, whose context says more.
    kFailFast,
    kStackOverflow,
    kException,
  };

  Kind kind = Kind::kNone;
  std::string name;  // May be empty with kNone and kFault.
  std::string message;
  std::string error_file;  // HotSpot's hs_err file.

  bool operator==(const LastWords&) const = default;
};

LastWords ReadLastWords(std::string_view printed);

}  // namespace hotwick::recorder
