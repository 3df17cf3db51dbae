#include "agent/hotspot/probes/parameter_names.h"

#include <algorithm>
#include <bit>
#include <span>

#include "base/flat_map.h"
#include "base/hash.h"

namespace hotwick::hotspot {
namespace {

using bytecode::ClassFile;
using bytecode::Member;

constexpr std::string_view kAttribute = "MethodParameters";
constexpr int kFirstJdkThatKeepsThem = 20;

struct Parameter {
  uint16_t name;  // In the running class's pool; 0 for none.
  uint16_t access;
};
using Parameters = std::span<const Parameter>;

template <typename T>
T At(uintptr_t address) {
  return *reinterpret_cast<const T*>(address);
}

// A ConstMethod ends with the parameters, their count, the index of the generic signature and a
// pointer for each kind of annotations. Its flags say which of those it has.
Parameters ParametersOf(jmethodID id, const Layout::Methods& layout) {
  constexpr unsigned kHasGenericSignature = 0x10;
  constexpr unsigned kHasParameters = 0x20;
  constexpr unsigned kHasAnnotations = 0x780;
  const auto method = At<uintptr_t>(reinterpret_cast<uintptr_t>(id));
  const auto start = At<uintptr_t>(method + layout.const_method);
  const unsigned flags = At<uint16_t>(start + layout.const_method_flags);
  if ((flags & kHasParameters) == 0) return {};
  const size_t words =
      At<uint32_t>(start + layout.const_method_words) - std::popcount(flags & kHasAnnotations);
  const uintptr_t count_at = start + words * sizeof(uintptr_t) -
                             ((flags & kHasGenericSignature) != 0 ? 2 : 1) * sizeof(uint16_t);
  const size_t count = At<uint16_t>(count_at);
  const uintptr_t first = count_at - count * sizeof(Parameter);
  if (count > UINT8_MAX || first < start + layout.const_method_bytes) return {};
  return {reinterpret_cast<const Parameter*>(first), count};
}

// 0 if the pool does not have it.
size_t IndexOfText(const ClassFile& file, std::string_view text, size_t likely) {
  if (text.empty()) return 0;
  if (file.Utf8(likely) == text) return likely;
  for (size_t index = 1; index < file.pool_count(); ++index) {
    if (file.Utf8(index) == text) return index;
  }
  return 0;
}

uint64_t KeyOf(const Member& method) {
  return base::HashText(method.name, base::HashText(method.descriptor));
}

void WriteParameters(Parameters parameters, const ClassFile& running_pool, const ClassFile& file,
                     bytecode::Writer& out) {
  out.U4(1 + parameters.size_bytes());
  out.U1(parameters.size());
  for (const Parameter& parameter : parameters) {
    out.U2(IndexOfText(file, running_pool.Utf8(parameter.name), parameter.name));
    out.U2(parameter.access);
  }
}

}  // namespace

Restoration RestoreParameterNames(const LoadedClass& running, const ClassFile& file,
                                  bytecode::Writer& out) {
  const Jvm& jvm = running.java().jvm;
  if (jvm.java_version >= kFirstJdkThatKeepsThem) return Restoration::kNotNeeded;
  const size_t attribute = IndexOfText(file, kAttribute, 0);
  if (attribute == 0 || std::ranges::any_of(file.methods(), [&](const Member& method) {
        return !file.FindAttribute(method.attributes, kAttribute).empty();
      })) {
    return Restoration::kNotNeeded;
  }
  LoadedPool pool;
  if (!jvm.layout || !running.IsLinked() || !pool.Read(running)) return Restoration::kImpossible;
  base::FlatMap<Parameters> known(size_t{1} << 16);
  bool whole = true;
  running.ForEachMethod([&](jmethodID id, const Member& method) {
    whole = known.Put(KeyOf(method), ParametersOf(id, jvm.layout->methods)) != nullptr && whole;
  });

  out.Clear();
  const uint8_t* copied = file.bytes().data();
  for (const Member& method : file.methods()) {
    const Parameters* parameters = known.Find(KeyOf(method));
    if (parameters == nullptr || parameters->empty()) continue;
    out.Append(bytecode::Bytes(copied, method.attributes.data()));
    bytecode::Reader attributes(method.attributes);
    out.U2(attributes.U2() + 1);
    copied = attributes.rest().data();
    out.U2(attribute);
    WriteParameters(*parameters, pool.file(), file, out);
  }
  out.Append(bytecode::Bytes(copied, file.bytes().data() + file.bytes().size()));
  return whole && out.ok() ? Restoration::kDone : Restoration::kImpossible;
}

}  // namespace hotwick::hotspot
