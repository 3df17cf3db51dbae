#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

namespace hotwick::os {

// Of /proc/PID/stat, numbered as in proc(5).
class StatFields {
 public:
  static constexpr size_t kFlags = 9;
  static constexpr size_t kThreads = 20;
  static constexpr size_t kStartTicks = 22;  // Since the boot.
  static constexpr size_t kResidentPages = 24;
  static constexpr size_t kStackStart = 28;
  static constexpr size_t kPendingSignals = 31;
  static constexpr size_t kExitStatus = 52;

  // The name, which is the second field, may hold anything.
  explicit StatFields(const std::string& text) {
    std::istringstream words(text.substr(text.rfind(')') + 1));
    fields_.assign(std::istream_iterator<std::string>(words), {});
  }

  bool has(size_t field) const { return field - kFirst < fields_.size(); }
  bool is_dead() const { return fields_.empty() || fields_[0] == "Z" || fields_[0] == "X"; }
  uint64_t operator[](size_t field) const {
    return has(field) ? std::strtoull(fields_[field - kFirst].c_str(), nullptr, 10) : 0;
  }

 private:
  static constexpr size_t kFirst = 3;
  std::vector<std::string> fields_;
};

}  // namespace hotwick::os
