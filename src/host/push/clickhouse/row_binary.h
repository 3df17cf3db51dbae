#pragma once

// ClickHouse's RowBinary: numbers are little-endian, and a text or an array follows its length.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "host/recording/fields.h"

namespace hotwick::push::clickhouse {

static_assert(std::endian::native == std::endian::little);

class RowWriter {
 public:
  // Each value has exactly its column's type.
  template <typename... Values>
  void Add(const Values&... values) {
    (Put(values), ...);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  template <typename Number>
  requires std::is_arithmetic_v<Number>
  void Put(Number number) { bytes_.append(reinterpret_cast<const char*>(&number), sizeof(number)); }
  void Put(std::string_view text) {
    recording::PushVarint(bytes_, text.size());
    bytes_ += text;
  }
  void Put(const RowWriter& columns) { bytes_ += columns.bytes_; }
  template <typename Value>
  void Put(const std::vector<Value>& values) {
    recording::PushVarint(bytes_, values.size());
    for (const Value& value : values) Put(value);
  }

  std::string bytes_;
};

// It throws protozero::exception where the bytes end too soon.
class RowReader {
 public:
  explicit RowReader(std::string_view bytes) : rest_(bytes) {}

  template <typename... Values>
  void Read(Values&... values) {
    (Take(values), ...);
  }

  bool done() const { return rest_.empty(); }

 private:
  std::string_view TakeBytes(uint64_t count) {
    recording::Require(count <= rest_.size());
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }
  template <typename Number>
  requires std::is_arithmetic_v<Number>
  void Take(Number& number) {
    std::memcpy(&number, TakeBytes(sizeof(number)).data(), sizeof(number));
  }
  void Take(std::string& text) { text = TakeBytes(recording::PopVarint(rest_)); }
  template <typename Value>
  void Take(std::vector<Value>& values) {
    values.clear();
    for (uint64_t left = recording::PopVarint(rest_); left != 0; --left)
      Take(values.emplace_back());
  }

  std::string_view rest_;
};

}  // namespace hotwick::push::clickhouse
