#include "host/import/nettrace/names.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <span>
#include <vector>

#include "wire/dotnet_names.h"

namespace hotwick::imports::nettrace {
namespace {

using recording::FrameKind;
using wire::dotnet::Name;

constexpr size_t kAbsent = std::string_view::npos;
constexpr int kMaxArgumentDepth = 6;  // As in the agent.

struct Parameters {
  std::string_view type_end;
  std::array<std::string_view, 2> names;
};

// Those of the class library that are not "T", or "T1" and "T2". The first that fits counts.
constexpr auto kParameters = std::to_array<Parameters>({
    {"Dictionary`2", {"TKey", "TValue"}},
    {".KeyValuePair`2", {"TKey", "TValue"}},
    {".SortedList`2", {"TKey", "TValue"}},
    {".ConditionalWeakTable`2", {"TKey", "TValue"}},
    {".PriorityQueue`2", {"TElement", "TPriority"}},
    {".Lookup`2", {"TKey", "TElement"}},
    {"System.Func`1", {"TResult"}},
    {"System.Func`2", {"T", "TResult"}},
    {".Task`1", {"TResult"}},
    {".ValueTask`1", {"TResult"}},
    {".TaskCompletionSource`1", {"TResult"}},
    {".ManualResetValueTaskSourceCore`1", {"TResult"}},
    {"TaskAwaiter`1", {"TResult"}},
    {"TaskMethodBuilder`1", {"TResult"}},
    {"StateMachineBox`1", {"TStateMachine"}},
});

size_t ArityOf(std::string_view type) {
  size_t arity = 0;
  const size_t mark = type.rfind('`');
  if (mark != kAbsent) std::from_chars(type.data() + mark + 1, type.data() + type.size(), arity);
  return arity;
}

void AppendParameter(std::string_view type, size_t index, Name& out) {
  for (const auto& [end, names] : kParameters) {
    if (!type.ends_with(end)) continue;
    out.Append(names.at(index));
    return;
  }
  out.Append('T');
  if (ArityOf(type) > 1) out.AppendNumber(index + 1);
}

// Takes `text` up to the first of `ends` that is in no brackets.
std::string_view TakeUntil(std::string_view& text, std::string_view ends) {
  size_t size = 0;
  for (int depth = 0; size < text.size() && (depth > 0 || ends.find(text[size]) == kAbsent);) {
    const char letter = text[size++];
    if (letter == '[' || letter == '<') ++depth;
    if (letter == ']' || letter == '>') --depth;
  }
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

// Reflection lists those of all enclosing types together, after the innermost.
std::vector<std::string_view> TakeArguments(std::string_view& rest) {
  std::vector<std::string_view> arguments;
  if (rest.size() < 2 || rest[0] != '[' || rest.find_first_of("],*", 1) == 1) return arguments;
  while (!rest.empty() && rest[0] != ']') {
    rest.remove_prefix(1);
    arguments.push_back(TakeUntil(rest, ",]"));
  }
  if (!rest.empty()) rest.remove_prefix(1);
  return arguments;
}

// C# puts the outermost rank first, and reflection last.
void AppendRanks(std::string_view ranks, Name& out) {
  const size_t first = std::min(ranks.find('['), ranks.size());
  out.Append(ranks.substr(0, first));
  for (ranks.remove_prefix(first); !ranks.empty();) {
    const size_t last = ranks.rfind('[');
    out.Append(ranks.substr(last));
    ranks = ranks.substr(0, last);
  }
}

// NOLINTBEGIN(misc-no-recursion): type arguments nest, to kMaxArgumentDepth.
void AppendType(std::string_view text, int depth, Name& out);

void AppendArguments(std::string_view type, std::span<const std::string_view> arguments, int depth,
                     Name& out) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    out.Append(index == 0 ? "<" : ", ");
    if (arguments[index].starts_with("System.__Canon") || depth == kMaxArgumentDepth) {
      AppendParameter(type, index, out);
    } else {
      AppendType(arguments[index], depth + 1, out);
    }
  }
  if (!arguments.empty()) out.Append('>');
}

// At depth 0 it declares a method: it has no keyword then, and a class of lambdas is left out.
void AppendType(std::string_view text, int depth, Name& out) {
  std::string_view path = TakeUntil(text, "[*&");
  const std::vector<std::string_view> all = TakeArguments(text);
  std::span<const std::string_view> arguments = all;
  if (const auto keyword = wire::dotnet::KeywordFor(path); depth > 0 && !keyword.empty()) {
    path = keyword;
  }
  for (bool outermost = true; !path.empty(); outermost = false) {
    const std::string_view type = TakeUntil(path, "+");
    if (!path.empty()) path.remove_prefix(1);
    const size_t arity = std::min(ArityOf(type), arguments.size());
    if (!wire::dotnet::IsClosureClass(type) || (depth > 0 && path.empty())) {
      if (!outermost) out.Append('.');
      wire::dotnet::AppendSourceName(type, out);
      AppendArguments(type, arguments.first(arity), depth, out);
    }
    arguments = arguments.subspan(arity);
  }
  AppendRanks(text, out);
}
// NOLINTEND(misc-no-recursion)

}  // namespace

std::string ToUtf8(std::string_view utf16) {
  // A copy, as the file's bytes are not aligned.
  std::u16string letters(std::min(utf16.size() / sizeof(char16_t), wire::kMaxNameBytes), 0);
  if (!letters.empty())
    std::memcpy(letters.data(), utf16.data(), letters.size() * sizeof(char16_t));
  Name text;
  wire::dotnet::AppendUtf16(letters, text);
  return std::string(text.view());
}

std::string SpellType(std::string_view type) {
  Name name;
  AppendType(type, 1, name);
  return std::string(name.empty() ? recording::kUnknownFrame : name.view());
}

recording::Frame FrameOfMethod(std::string_view type, std::string_view method) {
  Name name;
  if (type == "dynamicClass" || type == "ILStubClass" || type.empty()) {
    name.Append(method.empty() ? "DynamicMethod" : method);
  } else {
    AppendType(type, 0, name);
    wire::dotnet::AppendSourceName(method, name.Append('.'));
  }
  const bool is_stub = type.empty() || method.starts_with("IL_STUB_");
  return {.name = std::string(name.view()),
          .kind = is_stub ? FrameKind::kRuntime : FrameKind::kManaged};
}

recording::Frame FrameOfSymbol(std::string_view symbol) {
  symbol = symbol.substr(0, wire::kMaxNameBytes);
  const size_t colons = symbol.find("::");
  const size_t assembly_end = symbol.rfind("] ", colons);
  if (colons == kAbsent || assembly_end == kAbsent || symbol.rfind(" [", assembly_end) == kAbsent) {
    return {.name = std::string(symbol), .kind = FrameKind::kNative};
  }
  const std::string_view method = symbol.substr(colons + 2);
  return FrameOfMethod(symbol.substr(0, colons).substr(assembly_end + 2),
                       method.substr(0, method.find('(')));
}

}  // namespace hotwick::imports::nettrace
