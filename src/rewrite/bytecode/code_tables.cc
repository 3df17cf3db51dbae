#include "rewrite/bytecode/code_tables.h"

namespace hotwick::bytecode {
namespace {

// What a type annotation in code is on.
constexpr uint8_t kOnVariable = 0x40;
constexpr uint8_t kOnResource = 0x41;
constexpr uint8_t kOnCatch = 0x42;
constexpr uint8_t kFirstWithArgument = 0x47;
constexpr uint8_t kLastWithArgument = 0x4b;

size_t CopyCount(Reader& in, Writer& out) {
  const size_t count = in.U2();
  out.U2(count);
  return count;
}

bool MoveLines(Reader& in, const Layout& layout, Writer& out) {
  for (size_t left = CopyCount(in, out); left > 0 && in.ok(); --left) {
    out.U2(layout.ScopeAt(in.U2()));
    out.U2(in.U2());
  }
  return in.ok();
}

// Each row is a start, a length, and `rest` more bytes.
bool MoveRanges(Reader& in, const Layout& layout, size_t rest, Writer& out) {
  for (size_t left = CopyCount(in, out); left > 0 && in.ok(); --left) {
    const size_t start = in.U2();
    out.U2(layout.ScopeAt(start));
    out.U2(layout.ScopeAt(start + in.U2()) - layout.ScopeAt(start));
    out.Append(in.Take(rest));
  }
  return in.ok();
}

bool MoveAnnotations(Reader& in, const Layout& layout, size_t handler_shift, Writer& out) {
  for (size_t left = CopyCount(in, out); left > 0; --left) {
    const uint8_t target = in.U1();
    if (target < kOnVariable || target > kLastWithArgument) return false;
    out.U1(target);
    if (target <= kOnResource) {
      MoveRanges(in, layout, 2, out);
    } else {
      out.U2(target == kOnCatch ? in.U2() + handler_shift : layout[in.U2()].instruction);
    }
    const Bytes rest = in.rest();
    if (target >= kFirstWithArgument) in.U1();
    in.Take(size_t{2} * in.U1() + 2);  // The path within the type, and the annotation's type.
    if (!SkipAnnotationValues(in)) return false;
    out.Append(in.Since(rest));
  }
  return in.ok();
}

bool MoveTable(std::string_view name, Reader in, const Layout& layout, size_t handler_shift,
               Writer& out) {
  if (name == "LineNumberTable") return MoveLines(in, layout, out);
  if (name == "LocalVariableTable" || name == "LocalVariableTypeTable") {
    return MoveRanges(in, layout, 6, out);
  }
  return (name == "RuntimeVisibleTypeAnnotations" || name == "RuntimeInvisibleTypeAnnotations") &&
         MoveAnnotations(in, layout, handler_shift, out);
}

}  // namespace

size_t MoveCodeTables(const ClassFile& file, const Code& code, const Layout& layout,
                      size_t handler_shift, Pool& pool, Writer& out) {
  size_t count = 0;
  file.ForEachAttribute(code.attributes, [&](std::string_view name, Bytes body) {
    const size_t start = out.size();
    out.U2(0);
    out.U4(0);
    if (!MoveTable(name, Reader(body), layout, handler_shift, out)) return out.Truncate(start);
    out.SetU2(start, pool.Utf8(name));
    out.SetU4(start + 2, out.size() - start - 6);
    ++count;
  });
  return count;
}

}  // namespace hotwick::bytecode
