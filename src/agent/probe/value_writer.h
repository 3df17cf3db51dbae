#pragma once

// Writes a hit's values as wire/probe_values.h says, cut to fit.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "agent/probe/members.h"
#include "wire/probe_records.h"
#include "wire/probe_values.h"

namespace hotwick::agent {

class ValueWriter {
 public:
  static constexpr size_t kMaxArguments = 32;

  explicit ValueWriter(Members& members) : members_(members) {}

  // `later` values are still to come, and each is left some room. There are at most kMaxArguments
  // and a few in all.
  void Write(const Value& value, size_t later = 0);
  // As one list.
  void WriteArguments(ProbedFrame& frame, size_t later);

  std::string_view bytes() const { return {bytes_.data(), size_}; }

 private:
  // Each of these has at least kLeastRoom, and writes nothing from `end` on.
  void WriteWithin(const Value& value, int depth, size_t end);
  void WriteString(const Value& value, size_t end);
  void WriteObject(const Value& value, int depth, size_t end);
  void WriteCollection(const Value& value, const Members::Collection& collection, int depth,
                       size_t end);
  bool WriteKey(const Value& key, size_t end);

  void Put(wire::ValueTag tag) { bytes_[size_++] = static_cast<char>(tag); }
  void Put(wire::ValueTag tag, uint64_t number);
  void Put(wire::ValueTag tag, std::string_view text, size_t end);
  template <typename Number>
  void PutNumber(Number number);

  Members& members_;
  std::array<char, wire::kMaxHitValueBytes> bytes_;
  size_t size_ = 0;
};

}  // namespace hotwick::agent
