#include "host/probe/value.h"

#include <fmt/format.h>

#include <bit>
#include <cctype>
#include <cmath>
#include <cstring>

#include "host/os/text.h"

namespace hotwick::probe {
namespace {

using Tag = wire::ValueTag;

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

  bool done() const { return bytes_.empty(); }

  bool Read(Value& value, int depth = 0) {
    // The list of arguments and an exception's message each add one.
    if (depth > wire::kMaxShownDepth + 2 || !Take(value.tag)) return false;
    switch (value.tag) {
      case Tag::kNull:
      case Tag::kFalse:
      case Tag::kTrue:
        return true;
      case Tag::kSigned:
      case Tag::kUnsigned:
      case Tag::kDouble:
      case Tag::kFloat:
        return Take(value.bits);
      case Tag::kString:
        return TakeText(value.text) && Take(value.left_out);
      case Tag::kName:
      case Tag::kUnreadable:
        return TakeText(value.text);
      case Tag::kList:
        return ReadMembers(value, depth);
      case Tag::kObject:
        return TakeText(value.text) && ReadMembers(value, depth);
      default:
        return false;
    }
  }

 private:
  bool ReadMembers(Value& value, int depth) {
    value.members.reserve(4);
    while (!Accept(Tag::kEnd)) {
      Value& member = value.members.emplace_back();
      if (value.tag == Tag::kObject && !(Accept(Tag::kKey) && TakeText(member.key))) return false;
      if (!Read(member, depth + 1)) return false;
    }
    return Take(value.left_out);
  }

  bool Accept(Tag tag) { return bytes_.starts_with(static_cast<char>(tag)) && Take(tag); }

  template <typename Number>
  bool Take(Number& number) {
    if (bytes_.size() < sizeof(number)) return false;
    std::memcpy(&number, bytes_.data(), sizeof(number));
    bytes_.remove_prefix(sizeof(number));
    return true;
  }

  bool TakeText(std::string& text) {
    uint16_t size = 0;
    if (!Take(size) || size > bytes_.size()) return false;
    text = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return true;
  }

  std::string_view bytes_;
};

bool IsReal(const Value& value) { return value.tag == Tag::kDouble || value.tag == Tag::kFloat; }

double RealOf(const Value& value) {
  const auto real = std::bit_cast<double>(value.bits);
  return value.tag == Tag::kFloat ? static_cast<float>(real) : real;
}

std::string SpellReal(const Value& value) {
  const double real = RealOf(value);
  if (std::isnan(real)) return "NaN";
  if (std::isinf(real)) return real < 0 ? "-Infinity" : "Infinity";
  const std::string text =
      value.tag == Tag::kFloat ? fmt::to_string(static_cast<float>(real)) : fmt::to_string(real);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string CutString(const Value& value) {
  return value.left_out == 0 ? value.text : fmt::format("{}…(+{})", value.text, value.left_out);
}

// "java.util.HashMap" gives "HashMap", and likewise for type arguments.
std::string WithoutNamespaces(std::string_view type) {
  std::string name;
  size_t part = 0;
  for (const char letter : type) {
    if (letter == '.') {
      name.resize(part);
      continue;
    }
    name += letter;
    if (std::string_view("<>, ").find(letter) != std::string_view::npos) part = name.size();
  }
  return name;
}

std::string SpellMembers(const Value& list) {
  std::string text;
  for (const Value& member : list.members) {
    if (!text.empty()) text += ", ";
    if (list.tag == Tag::kObject) text += member.key + "=";
    text += Spell(member);
  }
  if (list.left_out == 0) return text;
  return fmt::format("{}{}…(+{})", text, text.empty() ? "" : ", ", list.left_out);
}

void AppendJsonMembers(const Value& value, std::string& json) {
  const bool is_list = value.tag == Tag::kList;
  json += is_list ? "[" : R"({"$type":)" + os::JsonString(value.text) + ",";
  for (const Value& member : value.members) {
    if (!is_list) json.append(os::JsonString(member.key)).push_back(':');
    AppendJson(member, json);
    json += ',';
  }
  if (value.left_out != 0) {
    const std::string more = fmt::format(R"("$more":{})", value.left_out);
    json += is_list ? "{" + more + "}" : more;
  } else if (json.back() == ',') {
    json.pop_back();
  }
  json += is_list ? ']' : '}';
}

}  // namespace

std::optional<std::vector<Value>> DecodeValues(std::string_view bytes) {
  std::vector<Value> values;
  values.reserve(2);
  for (Decoder decoder(bytes); !decoder.done();) {
    if (!decoder.Read(values.emplace_back())) return std::nullopt;
  }
  return values;
}

void AppendJson(const Value& value, std::string& json) {
  if (value.tag == Tag::kList || value.tag == Tag::kObject) {
    AppendJsonMembers(value, json);
  } else if (value.tag == Tag::kUnreadable) {
    json += R"({"$unreadable":)" + os::JsonString(value.text) + "}";
  } else if (value.tag == Tag::kString || value.tag == Tag::kName ||
             (IsReal(value) && !std::isfinite(RealOf(value)))) {
    json += os::JsonString(SpellInText(value));
  } else {
    json += Spell(value);
  }
}

std::string Spell(const Value& value) {
  switch (value.tag) {
    case Tag::kFalse:
      return "false";
    case Tag::kTrue:
      return "true";
    case Tag::kSigned:
      return std::to_string(static_cast<int64_t>(value.bits));
    case Tag::kUnsigned:
      return std::to_string(value.bits);
    case Tag::kDouble:
    case Tag::kFloat:
      return SpellReal(value);
    case Tag::kString:
      return os::JsonString(CutString(value));
    case Tag::kName:
      return value.text;
    case Tag::kUnreadable:
      return "<" + (value.text.empty() ? "unreadable" : value.text) + ">";
    case Tag::kList:
      return "[" + SpellMembers(value) + "]";
    case Tag::kObject:
      return WithoutNamespaces(value.text) + "{" + SpellMembers(value) + "}";
    default:
      return "null";
  }
}

std::string SpellInText(const Value& value) {
  return value.tag == Tag::kString ? CutString(value) : Spell(value);
}

}  // namespace hotwick::probe
