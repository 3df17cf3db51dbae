#include "agent/coreclr/probes/weave_fault.h"

#include <optional>

#include "agent/probe/probes.h"

namespace hotwick::agent::coreclr {
namespace {

namespace il = rewrite::il;
using Column = MetadataTables::Column;
using il::Element;

constexpr Column kTypeFlags{0x02, 0};
constexpr Column kMethodFlags{0x06, 2};
constexpr uint32_t kAccessMask = 0x7;

il::Constant ConstantOf(const wire::Literal& literal) {
  static_assert(static_cast<int>(il::Constant::Kind::kText) ==
                static_cast<int>(wire::Literal::Kind::kText));
  return {static_cast<il::Constant::Kind>(literal.kind), literal.integer, literal.real,
          literal.text.view()};
}

int64_t Extend(uint64_t bits, Element element) {
  const int unused = element == Element::kI1 ? 56 : element == Element::kI2 ? 48 : 32;
  const bool is_signed =
      element == Element::kI1 || element == Element::kI2 || element == Element::kI4;
  return is_signed ? static_cast<int64_t>(bits << unused) >> unused : static_cast<int64_t>(bits);
}

// Leaves `value` alone unless `type` is an enum, and the value a number or one of its names.
void FitToEnum(Catalog& catalog, ModuleId module, il::Type type, il::Constant& value) {
  if (type.element() != Element::kValueType) return;
  TypeDefinition found;
  {
    const base::Mutex::Lock lock(catalog.mutex());
    found = catalog.Resolve(module, type.Definition());
  }
  const auto home = found.token == 0 ? nullptr : ModuleImage::Open(catalog, found.module);
  if (!home || home->NameOf(home->definitions().BaseOf(found.token)) != "Enum") return;
  const Element element =
      il::FieldTypeIn(home->SignatureOf(home->FieldOf(found.token, "value__"))).element();
  if (element < Element::kI1 || element > Element::kU8) return;
  if (value.kind == il::Constant::Kind::kText) {
    const size_t bytes = 1U << ((static_cast<int>(element) - static_cast<int>(Element::kI1)) / 2);
    const Token field =
        home->FieldOf(found.token, base::Tail(value.text, value.text.rfind('.') + 1));
    const auto bits = field == 0 ? std::nullopt : home->definitions().ConstantOf(field, bytes);
    if (!bits) return;
    value.integer = Extend(*bits, element);
    value.enum_element = bytes == 8 ? Element::kI8 : element;
  } else if (value.kind == il::Constant::Kind::kInteger) {
    value.enum_element = element;
  }
}

uint64_t OutParametersOf(const MetadataTables& tables, Token method) {
  constexpr Column kFirstParameter{0x06, 5};
  constexpr Column kFlags{0x08, 0};
  constexpr Column kNumber{0x08, 1};
  constexpr uint32_t kInAndOut = 0x3;
  constexpr uint32_t kOut = 0x2;
  const bool is_last = RowIn(method) == tables.Rows(kFirstParameter.table);
  const uint32_t end =
      std::min(tables.Rows(kFlags.table) + 1,
               is_last ? UINT32_MAX : tables.Cell(kFirstParameter, RowIn(method) + 1));
  uint64_t bits = 0;
  for (uint32_t row = tables.Cell(kFirstParameter, RowIn(method)); row < end; ++row) {
    const uint32_t index = tables.Cell(kNumber, row) - 1;
    if (index < 64 && (tables.Cell(kFlags, row) & kInAndOut) == kOut) bits |= uint64_t{1} << index;
  }
  return bits;
}

std::string_view FolderOf(std::string_view path) { return base::Head(path, path.rfind('/') + 1); }

// The runtime looks for an assembly by name as it compiles the method, and if it found none every
// call would throw.
bool CanFind(const ModuleImage& image, const ModuleImage& home, Catalog& catalog) {
  constexpr Column kReferredName{0x23, 6};
  Name name;
  home.definitions().AppendAssemblyName(name);
  for (uint32_t row = 1; row <= image.tables().Rows(kReferredName.table); ++row) {
    Name referred;
    image.tables().AppendString(image.tables().Cell(kReferredName, row), referred);
    if (referred.view() == name.view()) return true;
  }
  const auto core = ModuleImage::Open(catalog, catalog.core());
  return home.id() == catalog.core() ||
         (core && !home.path().empty() && FolderOf(home.path()) == FolderOf(core->path()));
}

// `is_own` says that the probed method is in the same assembly.
bool CanSee(const ModuleImage& home, Token start, bool is_own) {
  constexpr int kMaxNesting = 16;
  // Public, and nested in public; in its own assembly also the three kinds of internal.
  const uint32_t visible = is_own ? 0b1010'0111 : 0b0000'0110;
  std::optional type = start;
  for (int level = 0; type && level < kMaxNesting; ++level) {
    if ((visible >> (home.tables().Cell(kTypeFlags, RowIn(*type)) & kAccessMask) & 1) == 0) {
      return false;
    }
    type = home.tables().EnclosingType(*type);
  }
  return true;
}

struct Constructor {
  Token token = 0;
  uint32_t strings = 0;
  uint32_t message_at = 0;
  int fit = 0;
};

// Only one that takes nothing but strings will do. ArgumentNullException's lone string is no
// message, so the parameter's name counts.
Constructor Consider(ModuleImage& home, Token method, bool is_own, bool has_message) {
  const uint32_t callable = is_own ? 0b0110'1000 : 0b0100'0000;
  const auto signature = il::MethodSignature::Read(home.SignatureOf(method));
  if (home.NameOf(method) != ".ctor" || !signature || signature->parameters.size() > 2 ||
      (callable >> (home.tables().Cell(kMethodFlags, RowIn(method)) & kAccessMask) & 1) == 0) {
    return {};
  }
  Constructor constructor{method, signature->parameters.size()};
  bool named = false;
  for (uint32_t i = 0; i < constructor.strings; ++i) {
    if (signature->parameters[i].element() != Element::kString) return {};
    Name name;
    home.definitions().AppendParameterName(method, i, name);
    if (name.view() != "message") continue;
    named = true;
    constructor.message_at = i;
  }
  if (constructor.strings == 0) {
    constructor.fit = has_message ? 0 : 4;
  } else if (constructor.strings == 1) {
    constructor.fit = named ? 3 : 1;
  } else {
    constructor.fit = named ? 2 : 0;
  }
  return constructor;
}

std::string_view FindConstructor(const WeaveRequest& request, const ModuleImage& image,
                                 WovenMetadata& metadata, il::FaultProbe& probe) {
  constexpr uint32_t kAbstract = 0x80;
  const Token type = request.exception.token;
  const auto home = ModuleImage::Open(*request.catalog, request.exception.module);
  if (!home) return "the exception's assembly has been unloaded";
  const bool is_own = home->id() == image.id();
  if ((home->tables().Cell(kTypeFlags, RowIn(type)) & kAbstract) != 0 ||
      home->tables().CountTypeParameters(type) != 0) {
    return "the exception's class is abstract or generic";
  }
  if (!CanSee(*home, type, is_own)) return "the exception's class is not visible from it";
  if (!is_own && !CanFind(image, *home, *request.catalog)) {
    return "its assembly does not refer to that of the exception";
  }
  Constructor best;
  for (const Token method : home->definitions().MethodsOf(type)) {
    const Constructor constructor = Consider(*home, method, is_own, !probe.message.empty());
    if (constructor.fit > best.fit) best = constructor;
  }
  if (best.token == 0) {
    return probe.message.empty()
               ? "the exception has no public constructor that takes nothing or a message"
               : "the exception has no public constructor that takes a message";
  }
  probe.strings = best.strings;
  probe.message_at = best.message_at;
  probe.constructor = best.token;
  if (!is_own) {
    const Token parent = metadata.ForeignType(*home, type);
    il::Signature signature;
    signature.Byte(il::kInstanceCall).Number(best.strings).Add(Element::kVoid);
    for (uint32_t i = 0; i < best.strings; ++i) signature.Add(Element::kString);
    probe.constructor = parent == 0 ? 0 : metadata.MemberRef(parent, ".ctor", signature.bytes());
  }
  return probe.constructor == 0 ? "the runtime would not add to its assembly's metadata" : "";
}

}  // namespace

std::string_view WeavePlannedFault(const WeaveRequest& request, ModuleImage& image,
                                   WovenMetadata& metadata, bool is_async, il::WovenBody& out) {
  const wire::Fault& fault = probes::Plan().fault;
  const il::Method method = metadata.MethodOf(request.method, *request.natives);
  il::FaultProbe probe{.site = request.point, .is_async = is_async};
  if (fault.kind == wire::FaultKind::kReturn) {
    probe.kind = il::FaultProbe::Kind::kReturn;
    probe.value = ConstantOf(fault.value);
    probe.out_parameters = OutParametersOf(image.tables(), request.method);
    if (const auto signature = il::MethodSignature::Read(method.signature)) {
      FitToEnum(*request.catalog, request.module, il::ConstantTypeOf(metadata, signature->result),
                probe.value);
    }
  } else if (fault.kind == wire::FaultKind::kThrow) {
    probe.kind = il::FaultProbe::Kind::kThrow;
    probe.message = fault.message.view();
    if (const auto why = FindConstructor(request, image, metadata, probe); !why.empty()) return why;
  } else if (fault.kind != wire::FaultKind::kDelay) {
    return ".NET cannot run a call again; --retry needs a JVM and --debug";
  }
  return il::WeaveFault(method, probe, out);
}

}  // namespace hotwick::agent::coreclr
