#include "agent/probe/value_writer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "agent/probe/operators.h"
#include "agent/probe/strings.h"
#include "base/text.h"

namespace hotwick::agent {
namespace {

using Kind = Value::Kind;
using Layout = Members::Collection::Layout;
using Tag = wire::ValueTag;

constexpr size_t kEndBytes = 1 + sizeof(uint64_t);
constexpr size_t kTextHeadBytes = 1 + sizeof(uint16_t);
constexpr size_t kLeastRoom = 48;
constexpr size_t kMaxKeyBytes = 64;

static_assert((ValueWriter::kMaxArguments + 4) * kLeastRoom < wire::kMaxHitValueBytes);

// "<Total>k__BackingField" is the property's.
std::string_view ShownName(std::string_view field) {
  const size_t end = field.find('>');
  return field.starts_with('<') && end > 1 ? base::Tail(base::Head(field, end), 1) : field;
}

}  // namespace

template <typename Number>
void ValueWriter::PutNumber(Number number) {
  std::memcpy(&bytes_[size_], &number, sizeof(number));
  size_ += sizeof(number);
}

void ValueWriter::Put(Tag tag, uint64_t number) {
  Put(tag);
  PutNumber(number);
}

void ValueWriter::Put(Tag tag, std::string_view text, size_t end) {
  text = base::Head(text, end - size_ - kTextHeadBytes);
  Put(tag);
  PutNumber(static_cast<uint16_t>(text.size()));
  std::ranges::copy(text, &bytes_[size_]);
  size_ += text.size();
}

void ValueWriter::Write(const Value& value, size_t later) {
  // It may have twice its even share, since most values are small.
  const size_t left = bytes_.size() - kEndBytes - size_;
  const size_t room = std::min(2 * left / (later + 1), left - later * (kLeastRoom + 1));
  WriteWithin(value, 0, size_ + room);
}

void ValueWriter::WriteArguments(ProbedFrame& frame, size_t later) {
  const size_t count = frame.ArgumentCount();
  const size_t shown = std::min(count, kMaxArguments);
  Put(Tag::kList);
  // The list's end counts as one more value.
  for (size_t index = 0; index < shown; ++index)
    Write(frame.Argument(index), shown - index + later);
  Put(Tag::kEnd, count - shown);
}

void ValueWriter::WriteWithin(const Value& value, int depth, size_t end) {
  switch (value.kind) {
    case Kind::kMissing:
      return Put(Tag::kUnreadable, value.text, end);
    case Kind::kNull:
      return Put(Tag::kNull);
    case Kind::kBool:
      return Put(value.integer != 0 ? Tag::kTrue : Tag::kFalse);
    case Kind::kSigned:
      if (!value.text.empty()) return Put(Tag::kName, value.text, end);
      return Put(Tag::kSigned, value.integer);
    case Kind::kUnsigned:
      return Put(Tag::kUnsigned, value.integer);
    case Kind::kFloat:
      return Put(Tag::kFloat, std::bit_cast<uint64_t>(value.real));
    case Kind::kDouble:
      return Put(Tag::kDouble, std::bit_cast<uint64_t>(value.real));
    case Kind::kChar:
    case Kind::kText:
    case Kind::kString:
      return WriteString(value, end);
    case Kind::kArray:
    case Kind::kObject:
      break;
  }
  if (const auto collection = members_.AsCollection(value)) {
    return WriteCollection(value, *collection, depth, end);
  }
  WriteObject(value, depth, end);
}

// Never inlined, so that its window is on the stack once, and not at every depth.
[[gnu::noinline]] void ValueWriter::WriteString(const Value& value, size_t end) {
  Units units(members_.inspector(), value);
  std::u16string_view rest = units.Read(0, wire::kMaxShownUnits);
  const size_t read = rest.size();
  const size_t start = size_ + kTextHeadBytes;
  const size_t size = ToUtf8(rest, {&bytes_[start], end - sizeof(uint64_t) - start}).size();
  Put(Tag::kString);
  PutNumber(static_cast<uint16_t>(size));
  size_ += size;
  PutNumber(uint64_t{units.size() - read + rest.size()});
}

void ValueWriter::WriteObject(const Value& value, int depth, size_t end) {
  Inspector& inspector = members_.inspector();
  end -= kEndBytes;
  Put(Tag::kObject, inspector.TypeName(value), end);
  const auto write_field = [&](std::string_view name, auto read) {
    name = base::Head(name, kMaxKeyBytes);
    if (end - size_ < kTextHeadBytes + name.size() + kLeastRoom) return false;
    Put(Tag::kKey, name, end);
    WriteWithin(read(), depth + 1, end);
    return true;
  };
  // The rest of an exception is the runtime's bookkeeping.
  if (const std::optional<Value> message = members_.Message(value)) {
    const bool shown =
        depth <= wire::kMaxShownDepth && write_field("message", [&] { return *message; });
    return Put(Tag::kEnd, shown ? 0 : 1);
  }
  const size_t count = inspector.FieldCount(value);
  const size_t most = depth < wire::kMaxShownDepth ? std::min(count, wire::kMaxShownFields) : 0;
  size_t shown = 0;
  while (shown < most && !members_.out_of_reads() &&
         write_field(ShownName(inspector.FieldName(value, shown)),
                     [&] { return members_.FieldAt(value, shown); })) {
    ++shown;
  }
  Put(Tag::kEnd, count - shown);
}

void ValueWriter::WriteCollection(const Value& value, const Members::Collection& collection,
                                  int depth, size_t end) {
  end -= kEndBytes;
  if (collection.is_map || collection.layout == Layout::kUnlisted) {
    Put(Tag::kObject, members_.inspector().TypeName(value), end);
  } else {
    Put(Tag::kList);
  }
  const size_t most =
      depth < wire::kMaxShownDepth ? std::min(collection.size, wire::kMaxShownElements) : 0;
  const size_t needed = kLeastRoom + (collection.is_map ? kTextHeadBytes + kMaxKeyBytes : 0);
  Members::Cursor cursor(members_, collection);
  size_t shown = 0;
  for (; shown < most && end - size_ >= needed; ++shown) {
    const std::optional<Value> element = cursor.Next();
    if (!element || (collection.is_map && !WriteKey(*element, end))) break;
    WriteWithin(collection.is_map ? cursor.Mapped() : *element, depth + 1, end);
  }
  Put(Tag::kEnd, collection.size - shown);
}

// False for a key that has no short spelling.
[[gnu::noinline]] bool ValueWriter::WriteKey(const Value& key, size_t end) {
  if (IsTextual(key)) {
    Units units(members_.inspector(), key);
    std::u16string_view rest = units.Read(0, kMaxKeyBytes);
    std::array<char, kMaxKeyBytes> text{};
    Put(Tag::kKey, ToUtf8(rest, text), end);
    return true;
  }
  if (!IsInteger(key)) return false;
  base::Text<kMaxKeyBytes> digits;
  const auto bits = static_cast<uint64_t>(key.integer);
  const bool negative = key.kind == Kind::kSigned && key.integer < 0;
  Put(Tag::kKey, digits.Append(negative ? "-" : "").AppendNumber(negative ? 0 - bits : bits).view(),
      end);
  return true;
}

}  // namespace hotwick::agent
