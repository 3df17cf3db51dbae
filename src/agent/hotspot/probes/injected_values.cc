#include "agent/hotspot/probes/injected_values.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "agent/probe/probes.h"

namespace hotwick::hotspot {
namespace {

using Kind = wire::Literal::Kind;

struct Box {
  char type;
  const char* class_name;
};

// A result of type Object gets the first that fits.
constexpr std::array kBoxes = {
    Box{'Z', "java/lang/Boolean"}, Box{'I', "java/lang/Integer"},   Box{'J', "java/lang/Long"},
    Box{'D', "java/lang/Double"},  Box{'F', "java/lang/Float"},     Box{'S', "java/lang/Short"},
    Box{'B', "java/lang/Byte"},    Box{'C', "java/lang/Character"},
};
constexpr uint8_t kString = kBoxes.size();
constexpr uint8_t kNull = kString + 1;

const wire::Literal& Wanted() { return agent::probes::Plan().fault.value; }

using Units = std::array<jchar, wire::kMaxLiteralBytes>;

// Returns the count. No text has more units than bytes.
size_t ToUtf16(std::string_view utf8, Units& units) {
  utf8 = base::Head(utf8, units.size());
  size_t count = 0;
  while (!utf8.empty()) {
    const auto first = static_cast<uint8_t>(utf8.front());
    const size_t size = std::clamp(std::countl_one(first), 1, 4);
    uint32_t code = size == 1 ? first : first & (0x7fU >> size);
    for (const char next : base::Tail(base::Head(utf8, size), 1)) code = code << 6 | (next & 0x3f);
    if (code > 0xffff) {
      units[count++] = static_cast<jchar>(0xd7c0 + (code >> 10));
      code = 0xdc00 | (code & 0x3ff);
    }
    units[count++] = static_cast<jchar>(code);
    utf8 = base::Tail(utf8, size);
  }
  return count;
}

std::optional<jchar> AsChar(const wire::Literal& literal) {
  Units units;
  if (literal.kind == Kind::kNull || ToUtf16(literal.text.view(), units) != 1) return std::nullopt;
  return units[0];
}

template <typename T>
bool IsIntegerOf(const wire::Literal& literal) {
  return literal.kind == Kind::kInteger && literal.integer >= std::numeric_limits<T>::min() &&
         literal.integer <= std::numeric_limits<T>::max();
}

bool Fits(char type, const wire::Literal& literal) {
  switch (type) {
    case 'V':
      return literal.kind == Kind::kVoid;
    case 'Z':
      return literal.kind == Kind::kBool;
    case 'B':
      return IsIntegerOf<jbyte>(literal);
    case 'S':
      return IsIntegerOf<jshort>(literal);
    case 'I':
      return IsIntegerOf<jint>(literal);
    case 'J':
      return IsIntegerOf<jlong>(literal);
    case 'C':
      return AsChar(literal).has_value();
    default:
      return literal.kind == Kind::kInteger || literal.kind == Kind::kReal;
  }
}

std::optional<uint8_t> ChooseObject(std::string_view class_name, const wire::Literal& literal) {
  if (literal.kind == Kind::kVoid) return std::nullopt;
  if (literal.kind == Kind::kNull) return kNull;
  if (class_name == "java/lang/String" || class_name == "java/lang/CharSequence") return kString;
  const bool takes_any = class_name == "java/lang/Object" || class_name == "java/io/Serializable" ||
                         class_name == "java/lang/Comparable";
  if (takes_any && literal.kind == Kind::kText) return kString;
  for (uint8_t index = 0; const Box& box : kBoxes) {
    const bool is_number = box.type != 'Z' && box.type != 'C';
    const bool takes_it = takes_any || class_name == box.class_name ||
                          (is_number && class_name == "java/lang/Number");
    if (takes_it && Fits(box.type, literal)) return index;
    ++index;
  }
  return std::nullopt;
}

jobject NewBox(const Java& java, const Box& box) {
  jclass box_class = java.jni->FindClass(box.class_name);
  if (java.Threw()) return nullptr;
  base::Text<64> descriptor;
  descriptor.Append('(').Append(box.type).Append(")L").Append(box.class_name).Append(';');
  jmethodID value_of = java.jni->GetStaticMethodID(box_class, "valueOf", descriptor.c_str());
  if (java.Threw()) return nullptr;
  // The narrower integers are the low bytes of this one.
  jvalue value{.j = InjectedValues::Integer(box.type)};
  if (box.type == 'F') value.f = static_cast<float>(InjectedValues::Real());
  if (box.type == 'D') value.d = InjectedValues::Real();
  jobject made = java.jni->CallStaticObjectMethodA(box_class, value_of, &value);
  return java.Threw() ? nullptr : made;
}

}  // namespace

void InjectedValues::Make(const Java& java) {
  const LocalFrame frame(java.jni, 2 * kObjects);
  for (size_t index = 0; index < kBoxes.size(); ++index) {
    if (!Fits(kBoxes[index].type, Wanted())) continue;
    objects_[index] = java.jni->NewGlobalRef(NewBox(java, kBoxes[index]));
  }
  objects_[kString] = java.jni->NewGlobalRef(NewString(java, Wanted().text.view()));
}

void InjectedValues::Release(JNIEnv* jni) {
  for (jobject object : objects_) {
    if (object != nullptr) jni->DeleteGlobalRef(object);
  }
}

std::optional<uint8_t> InjectedValues::Choose(std::string_view descriptor) {
  if (descriptor.size() != 1) return ChooseObject(ClassInSignature(descriptor), Wanted());
  return Fits(descriptor.front(), Wanted()) ? std::optional(kNull) : std::nullopt;
}

Name InjectedValues::ExplainMisfit(std::string_view descriptor) {
  Name why;
  if (descriptor == "V") return why.Append("it returns nothing; use --return void");
  why.Append("it returns ").Append(TypeName(descriptor).view());
  if (Wanted().kind == Kind::kVoid) return why.Append(", so --return needs a value");
  why.Append(", and ").Append(Wanted().text.view()).Append(" is not of that type");
  if (descriptor.size() != 1) why.Append("; null always fits");
  return why;
}

int64_t InjectedValues::Integer(char type) {
  return type == 'C' ? AsChar(Wanted()).value_or(0) : Wanted().integer;
}

double InjectedValues::Real() { return Wanted().real; }

jstring NewString(const Java& java, std::string_view utf8) {
  Units units;
  jstring string = java.jni->NewString(units.data(), static_cast<jsize>(ToUtf16(utf8, units)));
  return java.Threw() ? nullptr : string;
}

}  // namespace hotwick::hotspot
