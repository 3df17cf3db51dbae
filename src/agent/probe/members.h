#pragma once

// The program's values as expressions see them: fields by any of their spellings, and the common
// collections by the fields that they are known to have.

#include <cstddef>
#include <optional>
#include <string_view>

#include "agent/probe/inspector.h"

namespace hotwick::agent {

// Reads at most Inspector::kMaxReads values. Those after that are missing.
class Members {
 public:
  static constexpr std::string_view kOutOfReads = "too many values would have to be read";

  struct Collection {
    enum class Layout : uint8_t {
      kUnlisted,  // Only its size is known.
      kArray,     // `items` holds them from `first` on, and may wrap around.
      kFields,    // `items` has them as e0 and e1.
      kChains,    // `items` is a table of nodes, each with a key and a next.
      kEntries,   // `items` has `first` entries, of which some are free.
    };

    Layout layout = Layout::kUnlisted;
    bool is_map = false;
    size_t size = 0;
    Value items;
    size_t first = 0;
  };

  // Goes through a collection once.
  class Cursor {
   public:
    Cursor(Members& members, const Collection& collection)
        : members_(members), collection_(collection) {}

    // The next element, or of a map its key. None at the end, or where the rest cannot be read.
    std::optional<Value> Next();
    // What a map has for that key.
    Value Mapped();

   private:
    Members& members_;
    const Collection& collection_;
    size_t index_ = 0;
    Value entry_ = Value::Null();
  };

  explicit Members(Inspector& inspector) : inspector_(inspector) {}

  Inspector& inspector() { return inspector_; }
  bool out_of_reads() const { return reads_ >= Inspector::kMaxReads; }

  Value FieldAt(const Value& object, size_t index);
  // By its own name, or else as FieldIsCalled allows. None if `object` has no such field.
  std::optional<Value> Field(const Value& object, std::string_view name);
  // Of an exception; none for any other object.
  std::optional<Value> Message(const Value& object);
  // An array is one too.
  std::optional<Collection> AsCollection(const Value& value, int depth = 0);
  // Of a collection whose layout is kArray or kFields, within its size.
  Value ElementAt(const Collection& collection, size_t index);

  // Whether `test` holds for the name of the value's class, or of one above it.
  template <typename Test>
  bool AnyTypeName(const Value& value, Test test) {
    constexpr size_t kMaxDepth = 32;
    std::string_view name = inspector_.TypeName(value);
    for (size_t up = 1; !name.empty() && up <= kMaxDepth; ++up) {
      if (test(name)) return true;
      name = inspector_.BaseTypeName(value, up);
    }
    return false;
  }

 private:
  Value Get(const Value& object, std::string_view name) {
    return Field(object, name).value_or(Value());
  }
  Value Element(const Value& array, size_t index);
  size_t LengthOf(const Value& array);
  int64_t SumOfCells(const Value& cells);

  Inspector& inspector_;
  size_t reads_ = 0;
};

}  // namespace hotwick::agent
