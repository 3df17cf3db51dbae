#include "agent/probe/members.h"

#include <algorithm>
#include <array>

#include "agent/probe/probes.h"
#include "base/text.h"

namespace hotwick::agent {
namespace {

using Kind = Value::Kind;
using Layout = Members::Collection::Layout;

enum class Form : uint8_t {
  kCounted,  // `count` has the size, and `items`, if any, an array.
  kWrapper,  // `items` has another collection.
  kKeys,     // `items` has a map, whose keys are the elements.
  kEmpty,
  kPair,   // List.of with one or two.
  kDeque,  // From `head` to `tail`.
  kQueue,  // `count` of them from `_head`.
  kHashMap,
  kStriped,   // The size is spread over cells.
  kEntryMap,  // `count` entries, less `_freeCount`.
  kEntrySet,
};

struct KnownCollection {
  std::string_view type;  // After its package or namespace, and without type arguments.
  Form form;
  std::string_view count;
  std::string_view items;
};

constexpr auto kJavaCollections = std::to_array<KnownCollection>({
    {"ArrayList", Form::kCounted, "size", "elementData"},
    {"Vector", Form::kCounted, "elementCount", "elementData"},
    {"PriorityQueue", Form::kCounted, "size", "queue"},
    {"LinkedList", Form::kCounted, "size"},
    {"TreeMap", Form::kCounted, "size"},
    {"Hashtable", Form::kCounted, "count"},
    {"ArrayDeque", Form::kDeque, {}, "elements"},
    {"HashMap", Form::kHashMap, "size", "table"},
    {"HashSet", Form::kKeys, {}, "map"},
    {"TreeSet", Form::kKeys, {}, "m"},
    {"Arrays$ArrayList", Form::kWrapper, {}, "a"},
    {"ImmutableCollections$ListN", Form::kWrapper, {}, "elements"},
    {"ImmutableCollections$List12", Form::kPair},
    {"ImmutableCollections$SetN", Form::kCounted, "size"},
    {"ImmutableCollections$MapN", Form::kCounted, "size"},
    {"Collections$EmptyList", Form::kEmpty},
    {"Collections$EmptySet", Form::kEmpty},
    {"Collections$EmptyMap", Form::kEmpty},
    {"Collections$UnmodifiableCollection", Form::kWrapper, {}, "c"},
    {"Collections$SynchronizedCollection", Form::kWrapper, {}, "c"},
    {"Collections$UnmodifiableMap", Form::kWrapper, {}, "m"},
    {"Collections$SynchronizedMap", Form::kWrapper, {}, "m"},
    {"concurrent.CopyOnWriteArrayList", Form::kWrapper, {}, "array"},
    {"concurrent.ConcurrentHashMap", Form::kStriped, "baseCount", "table"},
});

constexpr auto kDotnetCollections = std::to_array<KnownCollection>({
    {"Generic.List", Form::kCounted, "_size", "_items"},
    {"Generic.Stack", Form::kCounted, "_size", "_array"},
    {"Generic.Queue", Form::kQueue, "_size", "_array"},
    {"Generic.LinkedList", Form::kCounted, "count"},
    {"Generic.SortedSet", Form::kCounted, "count"},
    {"Generic.Dictionary", Form::kEntryMap, "_count", "_entries"},
    {"Generic.HashSet", Form::kEntrySet, "_count", "_entries"},
    {"ArrayList", Form::kCounted, "_size", "_items"},
    {"ObjectModel.Collection", Form::kWrapper, {}, "items"},
    {"ObjectModel.ReadOnlyCollection", Form::kWrapper, {}, "list"},
    {"Immutable.ImmutableArray", Form::kWrapper, {}, "array"},
});

const KnownCollection* FindIn(std::span<const KnownCollection> known, std::string_view package,
                              std::string_view type) {
  if (!type.starts_with(package)) return nullptr;
  type = base::Tail(type, package.size());
  // "List<int>.Enumerator" is no list.
  if (type.ends_with('>')) type = base::Head(type, type.find('<'));
  const auto found = std::ranges::find(known, type, &KnownCollection::type);
  return found == known.end() ? nullptr : &*found;
}

bool IsSameButForFirstCase(std::string_view one, std::string_view other) {
  return !one.empty() && one.size() == other.size() && (one[0] | 0x20) == (other[0] | 0x20) &&
         base::Tail(one, 1) == base::Tail(other, 1);
}

}  // namespace

bool probes::FieldIsCalled(std::string_view field, std::string_view name) {
  if (field.starts_with('<')) {
    field = base::Tail(base::Head(field, field.find('>')), 1);
  } else if (field.starts_with('_') && !name.starts_with('_')) {
    field = base::Tail(field, 1);
  } else if (field.starts_with("m_") && !name.starts_with("m_")) {
    field = base::Tail(field, 2);
  }
  return IsSameButForFirstCase(field, name);
}

Value Members::FieldAt(const Value& object, size_t index) {
  return reads_++ < Inspector::kMaxReads ? inspector_.Field(object, index)
                                         : Value::Missing(kOutOfReads);
}

Value Members::Element(const Value& array, size_t index) {
  if (index >= LengthOf(array)) return Value::Missing("it changed while it was read");
  return reads_++ < Inspector::kMaxReads ? inspector_.Element(array, index)
                                         : Value::Missing(kOutOfReads);
}

size_t Members::LengthOf(const Value& array) {
  return array.kind == Kind::kArray ? inspector_.Length(array) : 0;
}

std::optional<Value> Members::Field(const Value& object, std::string_view name) {
  if (object.kind != Kind::kObject) return std::nullopt;
  const size_t count = inspector_.FieldCount(object);
  size_t loose = count;
  for (size_t index = 0; index < count; ++index) {
    const std::string_view field = inspector_.FieldName(object, index);
    if (field == name) return FieldAt(object, index);
    if (loose == count && probes::FieldIsCalled(field, name)) loose = index;
  }
  if (loose == count) return std::nullopt;
  return FieldAt(object, loose);
}

std::optional<Value> Members::Message(const Value& object) {
  if (object.kind != Kind::kObject) return std::nullopt;
  std::string_view field;
  AnyTypeName(object, [&](std::string_view type) {
    if (type == "java.lang.Throwable") field = "detailMessage";
    if (type == "System.Exception") field = "_message";
    return !field.empty();
  });
  return field.empty() ? std::nullopt : Field(object, field);
}

int64_t Members::SumOfCells(const Value& cells) {
  uint64_t sum = 0;
  for (size_t index = 0; index < LengthOf(cells) && !out_of_reads(); ++index) {
    sum += Get(Element(cells, index), "value").integer;
  }
  return static_cast<int64_t>(sum);
}

std::optional<Members::Collection> Members::AsCollection(const Value& value, int depth) {
  constexpr int kMaxWrappers = 4;
  if (value.kind == Kind::kArray) return {{Layout::kArray, false, LengthOf(value), value}};
  if (value.kind != Kind::kObject || depth > kMaxWrappers) return std::nullopt;
  const KnownCollection* known = nullptr;
  AnyTypeName(value, [&](std::string_view type) {
    known = FindIn(kJavaCollections, "java.util.", type);
    if (known == nullptr) known = FindIn(kDotnetCollections, "System.Collections.", type);
    return known != nullptr;
  });
  if (known == nullptr) return std::nullopt;

  const Value count = known->count.empty() ? Value::Signed(0) : Get(value, known->count);
  const Value items = known->items.empty() ? Value::Null() : Get(value, known->items);
  if (count.kind != Kind::kSigned || items.missing()) return std::nullopt;
  Collection collection{known->items.empty() ? Layout::kUnlisted : Layout::kArray, false, 0, items};
  int64_t size = count.integer;
  switch (known->form) {
    case Form::kCounted:
      break;
    case Form::kWrapper:
      return AsCollection(items, depth + 1);
    case Form::kKeys: {
      auto map = AsCollection(items, depth + 1);
      if (map) map->is_map = false;
      return map;
    }
    case Form::kEmpty:
      collection.layout = Layout::kArray;
      break;
    case Form::kPair: {
      // An absent second one is null, or from Java 15 on a plain Object.
      const Value second = Get(value, "e1");
      const bool absent =
          second.kind == Kind::kNull ||
          (second.kind == Kind::kObject && inspector_.TypeName(second) == "java.lang.Object");
      return {{Layout::kFields, false, absent ? 1U : 2U, value}};
    }
    case Form::kDeque:
      collection.first = Get(value, "head").integer;
      size = Get(value, "tail").integer - static_cast<int64_t>(collection.first);
      if (size < 0) size += static_cast<int64_t>(LengthOf(items));
      break;
    case Form::kQueue:
      collection.first = Get(value, "_head").integer;
      break;
    case Form::kStriped:
      size += SumOfCells(Get(value, "counterCells"));
      [[fallthrough]];
    case Form::kHashMap:
      collection.layout = Layout::kChains;
      collection.is_map = true;
      break;
    case Form::kEntryMap:
    case Form::kEntrySet:
      collection = {Layout::kEntries, known->form == Form::kEntryMap, 0, items,
                    static_cast<size_t>(size)};
      size -= Get(value, "_freeCount").integer;
      break;
  }
  if (out_of_reads()) return std::nullopt;
  collection.size = std::max<int64_t>(size, 0);
  return collection;
}

Value Members::ElementAt(const Collection& collection, size_t index) {
  if (collection.layout == Layout::kFields) return Get(collection.items, index == 0 ? "e0" : "e1");
  index += collection.first;
  if (collection.first != 0 && index >= LengthOf(collection.items)) {
    index -= LengthOf(collection.items);
  }
  return Element(collection.items, index);
}

std::optional<Value> Members::Cursor::Next() {
  const Value& items = collection_.items;
  if (collection_.layout == Layout::kArray || collection_.layout == Layout::kFields) {
    if (index_ == collection_.size || members_.out_of_reads()) return std::nullopt;
    return members_.ElementAt(collection_, index_++);
  }
  if (collection_.layout == Layout::kChains) {
    if (entry_.kind == Kind::kObject) entry_ = members_.Get(entry_, "next");
    while (entry_.kind == Kind::kNull && index_ < members_.LengthOf(items)) {
      entry_ = members_.Element(items, index_++);
    }
    return members_.Field(entry_, "key");
  }
  while (collection_.layout == Layout::kEntries && index_ < collection_.first) {
    entry_ = members_.Element(items, index_++);
    const Value next = members_.Get(entry_, "next");
    if (next.missing()) break;
    // A free entry's link is below -1.
    if (next.integer >= -1) return members_.Field(entry_, collection_.is_map ? "key" : "Value");
  }
  return std::nullopt;
}

Value Members::Cursor::Mapped() {
  const auto value = members_.Field(entry_, "value");
  return value ? *value : members_.Get(entry_, "val");
}

}  // namespace hotwick::agent
