#include "agent/coreclr/probes/weave_metadata.h"

#include <array>
#include <bit>

#include "agent/coreclr/probes/core_members.h"

namespace hotwick::agent::coreclr {
namespace {

constexpr ComMethod<84, ModuleId> kApplyMetaData;

// IMetaDataEmit2.
constexpr Guid kEmit = Guid::Of(0xf5dd9950, 0xf693, 0x42e6, 0x830e'7b833e8146a9);
constexpr ComMethod<12, Token, const char16_t*, Token*> kDefineTypeRefByName;
constexpr ComMethod<14, Token, const char16_t*, const uint8_t*, uint32_t, Token*> kDefineMemberRef;
constexpr ComMethod<23, const uint8_t*, uint32_t, Token*> kGetTokenFromSig;
constexpr ComMethod<26, const uint8_t*, uint32_t, Token*> kGetTokenFromTypeSpec;
constexpr ComMethod<28, const char16_t*, uint32_t, Token*> kDefineUserString;
constexpr ComMethod<52, Token, const uint8_t*, uint32_t, Token*> kDefineMethodSpec;

// ASSEMBLYMETADATA. With every field 0, any version of the assembly will do.
using AssemblyVersion = std::array<uint64_t, 7>;

constexpr Guid kAssemblyEmit = Guid::Of(0x211ef15b, 0x5317, 0x4438, 0xb196'dec87b887693);
constexpr ComMethod<4, const void*, uint32_t, const char16_t*, const AssemblyVersion*, const void*,
                    uint32_t, uint32_t, Token*>
    kDefineAssemblyRef;

constexpr Guid kAssemblyImport = Guid::Of(0xee62470b, 0xe94b, 0x424e, 0x9b7c'2f00c9249f93);
constexpr ComMethod<4, Token, void*, void*, char16_t*, uint32_t, uint32_t*, void*, void*, void*,
                    void*>
    kGetAssemblyRefProps;

constexpr Token kFirstAssemblyRef = 0x2300'0001;

// UTF-16, with a NUL after it.
class Wide {
 public:
  explicit Wide(std::string_view utf8) {
    utf8 = base::Head(utf8, wire::kMaxNameBytes);
    while (!utf8.empty()) {
      const char32_t point = Take(utf8);
      if (point < 0x10000) {
        units_[size_++] = static_cast<char16_t>(point);
      } else {
        units_[size_++] = static_cast<char16_t>(0xd800 + ((point - 0x10000) >> 10));
        units_[size_++] = static_cast<char16_t>(0xdc00 + (point & 0x3ff));
      }
    }
  }

  const char16_t* data() const { return units_.data(); }
  uint32_t size() const { return size_; }

 private:
  static char32_t Take(std::string_view& utf8) {
    constexpr char32_t kReplacement = 0xfffd;
    const auto lead = static_cast<uint8_t>(utf8[0]);
    const int ones = std::countl_one(lead);
    char32_t point = lead & (0x7f >> ones);
    utf8.remove_prefix(1);
    if (ones == 1 || ones > 4) return kReplacement;
    for (int i = 1; i < ones; ++i, utf8.remove_prefix(1)) {
      if (utf8.empty() || (utf8[0] & 0xc0) != 0x80) return kReplacement;
      point = point << 6 | (utf8[0] & 0x3f);
    }
    return point > 0x10'ffff ? kReplacement : point;
  }

  std::array<char16_t, wire::kMaxNameBytes + 1> units_{};
  uint32_t size_ = 0;
};

uint32_t SizeOf(rewrite::il::Bytes bytes) { return static_cast<uint32_t>(bytes.size()); }

Token FindAssemblyRef(ComObject* module, std::string_view name) {
  constexpr uint32_t kMaxLetters = 512;
  ComObject* import = nullptr;
  if (!kQueryInterface(module, &kAssemblyImport, &import)) return 0;
  std::array<char16_t, kMaxLetters> letters{};
  uint32_t needed = 0;
  Token found = 0;
  for (Token token = kFirstAssemblyRef;
       found == 0 && kGetAssemblyRefProps(import, token, nullptr, nullptr, letters.data(),
                                          kMaxLetters, &needed, nullptr, nullptr, nullptr, nullptr);
       ++token) {
    Name own;
    AppendUtf16({letters.data(), letters.size()}, own);
    if (own.view() == name) found = token;
  }
  kRelease(import);
  return found;
}

}  // namespace

WovenMetadata::~WovenMetadata() {
  if (emit_ != nullptr) kRelease(emit_);
}

template <typename Method, typename... Arguments>
Token WovenMetadata::Emit(Method method, Arguments... arguments) {
  constexpr uint32_t kForWriting = 1;
  if (emit_ == nullptr &&
      !info::kGetModuleMetaData(catalog_.info(), image_.id(), kForWriting, &kEmit, &emit_)) {
    emit_ = nullptr;
    return 0;
  }
  Token token = 0;
  return method(emit_, arguments..., &token) ? token : 0;
}

Token WovenMetadata::StandAloneSig(Bytes signature) {
  return Emit(kGetTokenFromSig, signature.data(), SizeOf(signature));
}

Token WovenMetadata::TypeSpec(Bytes signature) {
  const Token token = Emit(kGetTokenFromTypeSpec, signature.data(), SizeOf(signature));
  definitions_.Put(token, rewrite::il::Type::At(signature).Definition());
  return token;
}

Token WovenMetadata::CoreDefinitionOf(Token type) {
  using rewrite::il::Table;
  if (rewrite::il::TableOf(type) == Table::kTypeSpec) {
    const Token* open = definitions_.Find(type);
    type = open == nullptr ? 0 : *open;
  }
  if (IsTypeDefinition(type)) return image_.id() == catalog_.core() ? type : 0;
  if (const Token* added = definitions_.Find(type)) return *added;
  if (NameOf(type).empty()) return 0;
  Name name;
  image_.tables().AppendNestedName(type, name);
  const base::Mutex::Lock lock(catalog_.mutex());
  return catalog_.FindCoreType(name.view());
}

Token WovenMetadata::MemberRef(Token parent, std::string_view name, Bytes signature) {
  const bool is_field = rewrite::il::Reader(signature).Peek() == rewrite::il::kFieldSignature;
  if (const Token type = is_field ? 0 : CoreDefinitionOf(parent)) {
    const base::Mutex::Lock lock(catalog_.mutex());
    core_is_trimmed_ |= !HasCoreMethod(catalog_, type, name, signature);
  }
  if (core_is_trimmed_) return 0;
  return Emit(kDefineMemberRef, parent, Wide(name).data(), signature.data(), SizeOf(signature));
}

Token WovenMetadata::MethodSpec(Token method, Bytes arguments) {
  return Emit(kDefineMethodSpec, method, arguments.data(), SizeOf(arguments));
}

Token WovenMetadata::String(std::string_view utf8) {
  const Wide text(utf8);
  return Emit(kDefineUserString, text.data(), text.size());
}

// Alone among the tokens, the runtime would add this one again and again.
Token WovenMetadata::AssemblyRef(std::string_view name) {
  return Emit([&](ComObject* module, Token* token) {
    *token = FindAssemblyRef(module, name);
    ComObject* emit = nullptr;
    if (*token != 0 || !kQueryInterface(module, &kAssemblyEmit, &emit)) return *token != 0;
    const AssemblyVersion any{};
    const bool made =
        kDefineAssemblyRef(emit, nullptr, 0, Wide(name).data(), &any, nullptr, 0, 0, token);
    kRelease(emit);
    return made;
  });
}

// The runtime binds the core library's name by itself, without asking the module's load context.
Token WovenMetadata::CoreType(std::string_view full_name) {
  Token definition = 0;
  {
    const base::Mutex::Lock lock(catalog_.mutex());
    definition = catalog_.FindCoreType(full_name);
  }
  core_is_trimmed_ |= definition == 0;
  if (definition == 0 || image_.id() == catalog_.core()) return definition;
  if (core_ == 0) core_ = AssemblyRef("System.Private.CoreLib");
  const Token token = core_ == 0 ? 0 : Emit(kDefineTypeRefByName, core_, Wide(full_name).data());
  definitions_.Put(token, definition);
  return token;
}

Token WovenMetadata::ForeignType(const ModuleImage& home, Token type, int depth) {
  constexpr int kMaxNesting = 16;
  if (depth == kMaxNesting) return 0;
  Name name;
  home.definitions().AppendAssemblyName(name);
  const auto outer = home.tables().EnclosingType(type);
  const Token scope = outer ? ForeignType(home, *outer, depth + 1) : AssemblyRef(name.view());
  name.Truncate(0);
  home.tables().AppendTypeName(type, name);
  return scope == 0 ? 0 : Emit(kDefineTypeRefByName, scope, Wide(name.view()).data());
}

rewrite::il::Method WovenMetadata::MethodOf(Token method, const rewrite::il::Natives& natives) {
  return {*this, natives, image_.BodyOf(method), SignatureOf(method),
          image_.DeclaringTypeOf(method)};
}

std::string_view WovenMetadata::Apply(std::string_view refusal) {
  // What could not be copied reads as empty, which the rewriter may have misread.
  if (image_.ran_out()) return "its metadata is too large";
  if (core_is_trimmed_)
    return "the program is trimmed, and lacks a part of .NET that the probe needs";
  if (!refusal.empty() || emit_ == nullptr) return refusal;
  return kApplyMetaData(catalog_.info(), image_.id())
             ? ""
             : "the runtime would not add to its assembly's metadata";
}

}  // namespace hotwick::agent::coreclr
