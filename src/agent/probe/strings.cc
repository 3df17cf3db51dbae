#include "agent/probe/strings.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "agent/probe/glob.h"

namespace hotwick::agent {
namespace {

using Kind = Value::Kind;

constexpr uint32_t kFirstPaired = 0x10000;
constexpr uint32_t kHigh = 0xd800;
constexpr uint32_t kLow = 0xdc00;
constexpr uint32_t kHalfMask = 0x3ff;

size_t FromUtf8(std::string_view text, std::span<char16_t> out) {
  size_t size = 0;
  for (size_t at = 0; at < text.size() && size + 2 <= out.size();) {
    const auto first = static_cast<uint8_t>(text[at++]);
    const int ones = std::min(std::countl_one(first), 4);
    uint32_t point = first & (0x7fU >> ones);
    for (int more = ones - 1; more > 0 && at < text.size(); --more) {
      point = point << 6 | (text[at++] & 0x3f);
    }
    if (point >= kFirstPaired) {
      out[size++] = static_cast<char16_t>(kHigh | ((point - kFirstPaired) >> 10 & kHalfMask));
      point = kLow | (point & kHalfMask);
    }
    out[size++] = static_cast<char16_t>(point);
  }
  return size;
}

std::optional<bool> Contains(Units& text, std::u16string_view part) {
  for (size_t start = 0; start < kMaxTestedUnits; start += Units::kWindow - part.size()) {
    if (text.Read(start).find(part) != std::u16string_view::npos) return true;
    if (start + Units::kWindow >= text.size()) return false;
  }
  return std::nullopt;
}

}  // namespace

bool IsTextual(const Value& value) {
  return value.kind == Kind::kString || value.kind == Kind::kText || value.kind == Kind::kChar ||
         (value.kind == Kind::kSigned && !value.text.empty());
}

Units::Units(Inspector& inspector, const Value& value) : inspector_(inspector), value_(value) {
  if (value.kind == Kind::kString) {
    size_ = inspector.Length(value);
  } else if (value.kind == Kind::kChar) {
    window_[size_++] = static_cast<char16_t>(value.integer);
  } else {
    size_ = FromUtf8(value.text, window_);
  }
}

std::u16string_view Units::Read(size_t start, size_t count) {
  start = std::min(start, size_);
  count = std::min({count, size_ - start, kWindow});
  if (value_.kind != Kind::kString) return {window_.data() + start, count};
  if (count != 0) inspector_.ReadString(value_, start, {window_.data(), count});
  return {window_.data(), count};
}

std::optional<int> CompareStrings(Units& one, Units& other) {
  for (size_t start = 0; start < kMaxTestedUnits; start += Units::kWindow) {
    const std::u16string_view units = one.Read(start);
    const int order = units.compare(other.Read(start));
    if (order != 0 || units.size() < Units::kWindow) return order;
  }
  return std::nullopt;
}

std::optional<bool> TestString(wire::Op op, Units& text, Units& part) {
  if (op != wire::Op::kMatches && part.size() > text.size()) return false;
  if (part.size() > Units::kWindow / 2) return std::nullopt;
  const std::u16string_view wanted = part.Read(0);
  if (op == wire::Op::kContains) return Contains(text, wanted);
  if (op == wire::Op::kMatches) {
    if (text.size() > Units::kWindow) return std::nullopt;
    return GlobMatches(wanted, text.Read(0));
  }
  const size_t start = op == wire::Op::kStartsWith ? 0 : text.size() - wanted.size();
  return text.Read(start, wanted.size()) == wanted;
}

std::string_view ToUtf8(std::u16string_view& units, std::span<char> out) {
  size_t size = 0;
  while (!units.empty()) {
    uint32_t point = units[0];
    size_t taken = 1;
    if ((point & ~kHalfMask) == kHigh && units.size() > 1 && (units[1] & ~kHalfMask) == kLow) {
      point = kFirstPaired + ((point & kHalfMask) << 10 | (units[taken++] & kHalfMask));
    } else if (point >= kHigh && point <= (kLow | kHalfMask)) {
      point = 0xfffd;
    }
    const size_t more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < kFirstPaired ? 2 : 3;
    if (size + more >= out.size()) break;
    out[size++] = static_cast<char>((more == 0 ? 0 : 0xff80 >> more) | point >> (6 * more));
    for (size_t left = more; left-- > 0;) {
      out[size++] = static_cast<char>(0x80 | (point >> (6 * left) & 0x3f));
    }
    units.remove_prefix(taken);
  }
  return {out.data(), size};
}

}  // namespace hotwick::agent
