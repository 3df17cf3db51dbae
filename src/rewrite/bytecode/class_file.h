#pragma once

// Reads a class file in place. Names are as the file has them: modified UTF-8, with slashes.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/array.h"
#include "rewrite/bytecode/bytes.h"

namespace hotwick::bytecode {

inline constexpr uint16_t kOldestVersion = 45;
inline constexpr uint16_t kNewestVersion = 69;  // Java 25

inline constexpr uint16_t kAccStatic = 0x0008;
inline constexpr uint16_t kAccFinal = 0x0010;
inline constexpr uint16_t kAccBridge = 0x0040;
inline constexpr uint16_t kAccNative = 0x0100;
inline constexpr uint16_t kAccAbstract = 0x0400;

enum class Tag : uint8_t {
  kNone = 0,
  kUtf8 = 1,
  kInteger = 3,
  kFloat = 4,
  kLong = 5,
  kDouble = 6,
  kClass = 7,
  kString = 8,
  kField = 9,
  kMethod = 10,
  kInterfaceMethod = 11,
  kNameAndType = 12,
  kMethodHandle = 15,
  kMethodType = 16,
  kDynamic = 17,
  kInvokeDynamic = 18,
  kModule = 19,
  kPackage = 20,
};

// A field or a method.
struct Member {
  uint16_t access = 0;
  std::string_view name;
  std::string_view descriptor;
  Bytes attributes;  // With their count.
  Bytes code;        // The body of the Code attribute; empty if there is none.

  bool is_static() const { return (access & kAccStatic) != 0; }
  bool is_constructor() const { return name == "<init>"; }
};

// What an instruction names. `owner` may be a subclass of the class that declares the member.
struct Reference {
  std::string_view owner;
  std::string_view name;
  std::string_view descriptor;
};

struct Code {
  uint16_t max_stack = 0;
  uint16_t max_locals = 0;
  Bytes instructions;
  Bytes handlers;    // Eight bytes each.
  Bytes attributes;  // With their count.
};

// Nothing if the method has no code, or if that is cut short.
std::optional<Code> ReadCode(const Member& method);

// A row of LocalVariableTable.
struct LocalVariable {
  uint16_t start = 0;
  uint16_t length = 0;
  std::string_view name;
  std::string_view descriptor;
  uint16_t slot = 0;
};

class ClassFile {
 public:
  // `bytes` must outlive the use of this. False if they are no class file, or memory ran out.
  [[nodiscard]] bool Parse(Bytes bytes);

  Bytes bytes() const { return bytes_; }
  uint16_t version() const { return version_; }
  uint16_t access() const { return access_; }
  std::string_view name() const { return ClassName(this_class_); }
  std::string_view super_name() const { return ClassName(super_class_); }
  // "Cart.java", or empty.
  std::string_view source_file() const;
  std::span<const Member> fields() const { return members_.view().first(field_count_); }
  std::span<const Member> methods() const { return members_.view().subspan(field_count_); }

  // The constant pool. A wrong index gives an empty answer.
  size_t pool_count() const { return constants_.size(); }
  size_t pool_end() const { return pool_end_; }
  Tag TagAt(size_t index) const;
  // Starts after the tag.
  Reader ConstantAt(size_t index) const;
  std::string_view Utf8(size_t index) const;
  std::string_view ClassName(size_t index) const;
  // Dynamic constants and call sites have no owner.
  Reference ReferenceAt(size_t index) const;

  // `type` is a descriptor, such as "Ljdk/internal/vm/annotation/IntrinsicCandidate;".
  bool HasAnnotation(const Member& member, std::string_view type) const;
  // From LocalVariableTable or MethodParameters, or empty. `this` is not counted.
  std::string_view ParameterName(const Member& method, size_t index) const;

  // Calls visit(name, body).
  template <typename Visit>
  void ForEachAttribute(Bytes attributes, Visit visit) const {
    Reader reader(attributes);
    for (size_t left = reader.U2(); left > 0; --left) {
      const std::string_view name = Utf8(reader.U2());
      const Bytes body = reader.Take(reader.U4());
      if (!reader.ok()) return;
      visit(name, body);
    }
  }
  Bytes FindAttribute(Bytes attributes, std::string_view name) const;

  // Calls visit(pc, line), in no particular order.
  template <typename Visit>
  void ForEachLine(const Member& method, Visit visit) const {
    ForEachRow(method, "LineNumberTable", 4, [&](Reader row) {
      const uint16_t pc = row.U2();
      visit(pc, row.U2());
    });
  }

  // Calls visit(const LocalVariable&).
  template <typename Visit>
  void ForEachVariable(const Member& method, Visit visit) const {
    ForEachRow(method, "LocalVariableTable", 10, [&](Reader row) {
      visit(LocalVariable{row.U2(), row.U2(), Utf8(row.U2()), Utf8(row.U2()), row.U2()});
    });
  }

 private:
  template <typename Visit>
  void ForEachRow(const Member& method, std::string_view table, size_t size, Visit visit) const {
    const std::optional<Code> code = ReadCode(method);
    if (!code) return;
    ForEachAttribute(code->attributes, [&](std::string_view name, Bytes body) {
      if (name != table) return;
      Reader rows(body);
      for (size_t left = rows.U2(); left > 0 && rows.rest().size() >= size; --left) {
        visit(Reader(rows.Take(size)));
      }
    });
  }

  bool ParsePool(Reader& reader);
  bool ParseMembers(Reader& reader);

  Bytes bytes_;
  Bytes attributes_;
  base::Array<uint32_t> constants_{1 << 16};  // Where each tag is; 0 for an unused index.
  base::Array<Member> members_{2 << 16};
  size_t field_count_ = 0;
  size_t pool_end_ = 0;
  uint16_t version_ = 0;
  uint16_t access_ = 0;
  uint16_t this_class_ = 0;
  uint16_t super_class_ = 0;
};

// Moves past the pairs of an annotation whose type has been read. False if they are malformed.
bool SkipAnnotationValues(Reader& reader);

}  // namespace hotwick::bytecode
