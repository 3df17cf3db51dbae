#include "host/import/jfr_types.h"

#include <algorithm>
#include <charconv>
#include <string_view>
#include <utility>

namespace hotwick::imports::jfr {
namespace {

constexpr int kMaxNesting = 16;  // Of values, and of the metadata's elements.
constexpr size_t kMaxTypes = 1 << 16;
constexpr size_t kMaxTexts = 1 << 20;
constexpr size_t kMaxFields = 1 << 20;  // Of all types together.

template <typename Value>
using Named = std::pair<std::string_view, Value>;

// Names that share a key never meet in a type that we read.
constexpr auto kKeyNames = std::to_array<Named<Key>>({
    {"startTime", Key::kTime},
    {"duration", Key::kDuration},
    {"eventThread", Key::kThread},
    {"sampledThread", Key::kThread},
    {"thread", Key::kSubject},
    {"stackTrace", Key::kStack},
    {"objectClass", Key::kClass},
    {"monitorClass", Key::kClass},
    {"parkedClass", Key::kClass},
    {"thrownClass", Key::kClass},
    {"loadedClass", Key::kClass},
    {"unloadedClass", Key::kClass},
    {"method", Key::kMethod},
    {"type", Key::kType},
    {"name", Key::kName},
    {"osName", Key::kName},
    {"jvmName", Key::kName},
    {"operation", Key::kName},
    {"compiler", Key::kName},
    {"javaName", Key::kJavaName},
    {"value", Key::kValue},
    {"cpuThrottledTime", Key::kValue},
    {"id", Key::kId},
    {"gcId", Key::kId},
    {"pid", Key::kId},
    {"osThreadId", Key::kId},
    {"state", Key::kState},
    {"when", Key::kState},
    {"samples", Key::kCount},
    {"lostSamples", Key::kCount},
    {"samplingPeriod", Key::kPeriod},
    {"failed", Key::kFailed},
    {"allocationSize", Key::kSize},
    {"heapUsed", Key::kSize},
    {"codeSize", Key::kSize},
    {"size", Key::kSize},
    {"amount", Key::kSize},
    {"weight", Key::kWeight},
    {"tlabSize", Key::kWeight},
    {"address", Key::kAddress},
    {"message", Key::kMessage},
    {"cause", Key::kCause},
    {"collected", Key::kCollected},
    {"sumOfPauses", Key::kPauses},
    {"safepoint", Key::kSafepoint},
    {"compileLevel", Key::kLevel},
    {"succeded", Key::kSucceeded},  // So the JDK spells it.
    {"isOsr", Key::kOsr},
    {"virtual", Key::kVirtual},
    {"truncated", Key::kTruncated},
    {"frames", Key::kFrames},
    {"lineNumber", Key::kLine},
    {"descriptor", Key::kDescriptor},
    {"jvmVersion", Key::kVersion},
    {"jvmArguments", Key::kOptions},
    {"javaArguments", Key::kArguments},
    {"jvmStartTime", Key::kLaunch},
});

constexpr auto kLayouts = std::to_array<Named<Layout>>({
    {"long", Layout::kNumber},
    {"int", Layout::kNumber},
    {"short", Layout::kNumber},
    {"char", Layout::kNumber},
    {"byte", Layout::kByte},
    {"boolean", Layout::kByte},
    {"float", Layout::kFloat},
    {"double", Layout::kDouble},
    {"java.lang.String", Layout::kText},
});

constexpr auto kRoles = std::to_array<Named<Role>>({
    {"java.lang.Thread", Role::kThread},
    {"java.lang.Class", Role::kClass},
    {"jdk.types.Method", Role::kMethod},
    {"jdk.types.StackTrace", Role::kStack},
});

template <typename Value, size_t Size>
Value LookUp(const std::array<Named<Value>, Size>& table, std::string_view name, Value otherwise) {
  const auto* found = std::ranges::find(table, name, &Named<Value>::first);
  return found == table.end() ? otherwise : found->second;
}

uint64_t ReadOne(const Type& type, Layout layout, Cursor& cursor, int depth);

inline uint64_t ReadField(const Field& field, Cursor& cursor, int depth) {
  if (!field.array) {
    return field.layout == Layout::kNumber ? cursor.Number()
                                           : ReadOne(*field.type, field.layout, cursor, depth);
  }
  const size_t offset = cursor.offset();
  size_t count = cursor.Count();
  if (field.layout == Layout::kFields && field.type->only_numbers) {
    cursor.SkipNumbers(count * field.type->fields.size());
    return offset;
  }
  for (; count != 0 && !cursor.failed(); --count) ReadOne(*field.type, field.layout, cursor, depth);
  return offset;
}

// It takes a byte or more, or fails: so no file makes work beyond its size times kMaxNesting.
uint64_t ReadOne(const Type& type, Layout layout, Cursor& cursor, int depth) {
  const size_t offset = cursor.offset();
  switch (layout) {
    case Layout::kNumber:
      return cursor.Number();
    case Layout::kByte:
      return cursor.Byte();
    case Layout::kFloat:
    case Layout::kDouble:
      cursor.Bytes(layout == Layout::kFloat ? sizeof(float) : sizeof(double));
      break;
    case Layout::kText:
      cursor.SkipText();
      break;
    case Layout::kFields:
      if (depth == kMaxNesting || type.fields.empty()) cursor.Fail();
      for (const Field& field : type.fields) {
        if (cursor.failed()) break;
        ReadField(field, cursor, depth + 1);
      }
  }
  return offset;
}

// The metadata is a tree of elements with attributes, all spelled as indexes into a list of texts.
class MetadataParser {
 public:
  struct Attributes {
    std::string_view name;
    uint64_t id = 0;  // A class's own, or that of a field's class.
    bool pooled = false;
    bool array = false;
  };
  struct Class {
    Attributes own;
    std::vector<Attributes> fields;
  };

  explicit MetadataParser(Cursor cursor) : cursor_(cursor) {
    for (int unused = 0; unused < 3; ++unused) cursor_.Number();  // A time, a duration and an id.
    const size_t count = cursor_.Count();
    if (count > kMaxTexts) cursor_.Fail();
    while (texts_.size() < count && !cursor_.failed()) texts_.push_back(cursor_.Text());
    ReadElement(0, false);
  }

  bool failed() const { return cursor_.failed(); }
  std::vector<Class>& classes() { return classes_; }

 private:
  std::string_view ReadText() {
    const uint64_t index = cursor_.Number();
    if (index < texts_.size()) return texts_[index];
    cursor_.Fail();
    return {};
  }

  Attributes ReadAttributes() {
    Attributes attributes;
    for (size_t count = cursor_.Count(); count != 0 && !failed(); --count) {
      const std::string_view key = ReadText();
      const std::string_view value = ReadText();
      if (key == "name") attributes.name = value;
      if (key == "id" || key == "class") {
        std::from_chars(value.data(), value.data() + value.size(), attributes.id);
      }
      if (key == "constantPool") attributes.pooled = value == "true";
      if (key == "dimension") attributes.array = value != "0";
    }
    return attributes;
  }

  void ReadElement(int depth, bool in_class) {
    const std::string_view name = ReadText();
    const Attributes attributes = ReadAttributes();
    if (name == "class") classes_.push_back({attributes});
    if (name == "field" && in_class) {
      classes_.back().fields.push_back(attributes);
      ++fields_;
    }
    if (depth == kMaxNesting || classes_.size() > kMaxTypes || fields_ > kMaxFields) cursor_.Fail();
    for (size_t count = cursor_.Count(); count != 0 && !failed(); --count) {
      ReadElement(depth + 1, name == "class");
    }
  }

  Cursor cursor_;
  std::vector<std::string> texts_;
  std::vector<Class> classes_;
  size_t fields_ = 0;
};

}  // namespace

void Record::Skip(const Type& type, Cursor& cursor) { ReadOne(type, type.layout, cursor, 0); }

void Record::Read(Cursor& cursor) {
  for (const Field& field : type_->fields) {
    values_[static_cast<size_t>(field.key)] = ReadField(field, cursor, 1);
    if (!cursor.failed()) continue;
    values_.fill(0);
    return;
  }
}

std::optional<Types> Types::Parse(Cursor cursor) {
  MetadataParser parser(cursor);
  if (parser.failed()) return std::nullopt;
  std::vector<MetadataParser::Class>& classes = parser.classes();
  std::ranges::sort(classes, {}, [](const auto& declared) { return declared.own.id; });
  Types types;
  types.types_.reserve(classes.size());
  for (const auto& [own, fields] : classes) {
    types.types_.push_back({.id = own.id,
                            .index = static_cast<uint32_t>(types.types_.size()),
                            .name = std::string(own.name),
                            .layout = LookUp(kLayouts, own.name, Layout::kFields),
                            .role = LookUp(kRoles, own.name, Role::kOther)});
  }
  for (Type& type : types.types_) {
    // A constant of such a type is checked as a primitive, and so must not be read as more.
    if (type.layout != Layout::kFields) continue;
    for (const auto& [name, id, pooled, array] : classes[type.index].fields) {
      const Type* const of = types.WithId(id);
      if (of == nullptr) return std::nullopt;
      type.fields.push_back({of, LookUp(kKeyNames, name, Key::kUnused),
                             pooled ? Layout::kNumber : of->layout, pooled, array});
    }
    type.only_numbers = !type.fields.empty() && std::ranges::all_of(type.fields, [](Field field) {
      return field.layout == Layout::kNumber && !field.array;
    });
    for (const Field& field : type.fields) type.by_key[static_cast<size_t>(field.key)] = &field;
  }
  return types;
}

const Type* Types::WithId(uint64_t id) const {
  const auto found = std::ranges::lower_bound(types_, id, {}, &Type::id);
  return found != types_.end() && found->id == id ? &*found : nullptr;
}

}  // namespace hotwick::imports::jfr
