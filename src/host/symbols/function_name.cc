#include "host/symbols/function_name.h"

// Without this, libiberty.h declares a basename that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <optional>

#include "host/os/scanning.h"

namespace hotwick::symbols {
namespace {

constexpr size_t kMaxSymbolSize = 1024;
constexpr size_t kMaxNameSize = 4096;
constexpr size_t kMaxReferencesBesidePack = 30;
constexpr size_t kMaxNestingInConversion = 8;
constexpr size_t kNowhere = std::string_view::npos;

// "f.isra.0.cold" is "f". Other dots stay, since Go and Rust have them in their names.
std::string_view WithoutCloneSuffixes(std::string_view symbol) {
  constexpr auto kNumbered = std::to_array<std::string_view>(
      {".isra", ".part", ".cold", ".constprop", ".lto_priv", ".localalias", ".clone", ".llvm",
       ".__uniq", ".specialized"});
  for (size_t dot = symbol.rfind('.'); dot != kNowhere && dot != 0; dot = symbol.rfind('.')) {
    const std::string_view last = symbol.substr(dot);
    if (last != ".cold" && last != ".localalias") {
      if (!std::ranges::all_of(last.substr(1), os::IsDigit)) break;
      const std::string_view head = symbol.substr(0, dot);
      dot = head.rfind('.');
      if (dot == kNowhere || dot == 0 || std::ranges::count(kNumbered, head.substr(dot)) == 0)
        break;
    }
    symbol = symbol.substr(0, dot);
  }
  return symbol;
}

struct References {
  size_t all = 0;             // S_, S1A_, T0_...
  size_t with_arguments = 0;  // T_I..., a template parameter that is itself a template.
};

References CountReferences(std::string_view symbol) {
  References count;
  bool in_reference = false;
  bool may_be_parameter = false;
  for (size_t i = 0; i < symbol.size(); ++i) {
    const char c = symbol[i];
    if (in_reference && c == '_') {
      ++count.all;
      if (may_be_parameter && symbol.substr(i).starts_with("_I")) ++count.with_arguments;
    }
    const bool is_number = os::IsDigit(c) || (c >= 'A' && c <= 'Z');
    in_reference = c == 'S' || c == 'T' || (in_reference && is_number);
    may_be_parameter = c == 'T' || (may_be_parameter && os::IsDigit(c));
  }
  return count;
}

// Back-references let a short symbol stand for a tree of exponential size. The cap on the output
// stops that, but for two places where the demangler works and prints nothing. It searches the
// whole tree for a parameter pack, and N references multiply a tree by up to 3^(N/3). And in a
// conversion operator it parses a parameter's template arguments twice, at each level.
bool MayTakeTooLong(std::string_view symbol) {
  const auto has = [&](std::string_view code) { return symbol.find(code) != kNowhere; };
  const References references = CountReferences(symbol);
  const bool may_have_pack = has("Dp") || has("sp") || has("sZ") || has("sP");
  return (may_have_pack && references.all > kMaxReferencesBesidePack) ||
         (has("cv") && references.with_arguments > kMaxNestingInConversion);
}

struct Output {
  std::array<char, kMaxNameSize> text;
  size_t size = 0;
  std::jmp_buf too_long;
};

void Append(const char* piece, size_t size, void* opaque) {
  Output& output = *static_cast<Output*>(opaque);
  // The demangler is C, and this form of it holds nothing but stack.
  if (size > output.text.size() - output.size) std::longjmp(output.too_long, 1);
  std::copy_n(piece, size, output.text.data() + output.size);
  output.size += size;
}

bool DemangleInto(const char* symbol, Output& output) {
  if (setjmp(output.too_long) != 0) return false;
  return cplus_demangle_v3_callback(symbol, DMGL_NO_OPTS, Append, &output) != 0;
}

std::optional<std::string> Demangle(const std::string& symbol) {
  Output output;
  if (MayTakeTooLong(symbol) || !DemangleInto(symbol.c_str(), output)) return std::nullopt;
  return std::string(output.text.data(), output.size);
}

void RemoveAbiTags(std::string& name) {
  for (size_t at = 0; (at = name.find("[abi:", at)) != kNowhere;) {
    const size_t end = name.find(']', at);
    if (end == kNowhere) return;
    name.erase(at, end + 1 - at);
  }
}

void RemoveParameterList(std::string& name) {
  int depth = 0;
  for (size_t at = name.rfind(')'); at != kNowhere; --at) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) {
      name.resize(at);
      return;
    }
  }
}

}  // namespace

std::string FunctionName(std::string_view symbol) {
  if (symbol.size() > kMaxSymbolSize) return std::string(symbol.substr(0, kMaxSymbolSize)) + "...";
  std::string plain(WithoutCloneSuffixes(symbol.substr(0, symbol.find('@', 1))));
  if (!plain.starts_with("_Z")) return plain;
  auto name = Demangle(plain);
  if (!name) return plain;
  RemoveAbiTags(*name);
  // The demangler leaves out the outermost parameter list only, and a thunk's lies within.
  if (plain.starts_with("_ZTh") || plain.starts_with("_ZTv") || plain.starts_with("_ZTc")) {
    RemoveParameterList(*name);
  }
  return std::move(*name);
}

}  // namespace hotwick::symbols
