#include "agent/hotspot/probes/obstacles.h"

#include <array>

#include "agent/probe/glob.h"
#include "base/text.h"

namespace hotwick::hotspot {
namespace {

struct Intrinsics {
  std::string_view class_glob;
  std::string_view method_globs;  // With a space after each.
};

// Later versions mark these with an annotation. Overloads are not told apart.
constexpr std::array kIntrinsicsOfJdk8 = {
    Intrinsics{"java/lang/Math", "abs sin cos tan atan2 sqrt log log10 pow exp min max *Exact "},
    Intrinsics{"java/lang/String", "<init> compareTo indexOf equals "},
    Intrinsics{"java/lang/StringBu*er", "<init> append toString "},
    Intrinsics{"java/lang/Integer", "valueOf intValue toString numberOf* bitCount reverseBytes "},
    Intrinsics{"java/lang/Long", "valueOf longValue numberOf* bitCount reverseBytes "},
    Intrinsics{"java/lang/Short", "valueOf shortValue reverseBytes "},
    Intrinsics{"java/lang/Character", "valueOf charValue reverseBytes "},
    Intrinsics{"java/lang/Byte", "valueOf byteValue "},
    Intrinsics{"java/lang/Boolean", "valueOf booleanValue "},
    Intrinsics{"java/lang/Float", "valueOf floatValue floatToIntBits "},
    Intrinsics{"java/lang/Double", "valueOf doubleValue doubleToLongBits "},
    Intrinsics{"java/lang/ref/Reference", "get "},
    Intrinsics{"java/lang/reflect/Method", "invoke "},
    Intrinsics{"java/math/BigInteger", "multiplyToLen implMulAdd implSquareToLen implMontgomery* "},
    Intrinsics{"java/nio/Buffer", "checkIndex "},
    Intrinsics{"java/util/Arrays", "copyOf copyOfRange equals "},
    Intrinsics{"sun/misc/Unsafe", "getAndAdd* getAndSet* "},
    Intrinsics{"sun/nio/cs/ISO_8859_1$Encoder", "encodeISOArray "},
    Intrinsics{"sun/security/provider/*", "implCompress* "},
    Intrinsics{"com/sun/crypto/provider/*", "implEncrypt* implDecrypt* processBlocks "},
};

bool IsIntrinsicOfJdk8(std::string_view class_name, std::string_view method) {
  for (const Intrinsics& intrinsics : kIntrinsicsOfJdk8) {
    if (!agent::GlobMatches(intrinsics.class_glob, class_name)) continue;
    for (std::string_view rest = intrinsics.method_globs; !rest.empty();) {
      const std::string_view glob = base::Head(rest, rest.find(' '));
      if (agent::GlobMatches(glob, method)) return true;
      rest = base::Tail(rest, glob.size() + 1);
    }
  }
  return false;
}

}  // namespace

std::string_view ClassObstacle(std::string_view class_name) {
  if (class_name == "java/lang/Object") {
    return "the JVM treats the methods of Object specially, and all code depends on them";
  }
  if (class_name.starts_with("java/lang/invoke/")) {
    return "the JVM treats java.lang.invoke specially, and links calls through it";
  }
  if (class_name.starts_with("jdk/internal/vm/") || class_name == "java/lang/VirtualThread") {
    return "it may run while a virtual thread is half mounted, when the JVM must not be called";
  }
  return {};
}

std::string_view MissingCodeObstacle(const bytecode::Member& method) {
  if ((method.access & bytecode::kAccNative) != 0) {
    return "it is native, so it has no code to rewrite";
  }
  if ((method.access & bytecode::kAccAbstract) != 0) {
    return "it is abstract, so it has no code to rewrite; name the classes that implement it";
  }
  return {};
}

std::string_view SpecialMethodObstacle(const bytecode::ClassFile& file,
                                       const bytecode::Member& method, int java_version) {
  if (file.HasAnnotation(method, "Ljdk/internal/vm/annotation/JvmtiMountTransition;") ||
      file.HasAnnotation(method, "Ljdk/internal/vm/annotation/ChangesCurrentThread;")) {
    return "it runs while the current thread changes, when the JVM must not be called";
  }
  if (file.HasAnnotation(method, "Ljdk/internal/misc/ScopedMemoryAccess$Scoped;")) {
    return "the JVM must be able to stop it at any point, when its memory is freed";
  }
  if (const auto code = bytecode::ReadCode(method); method.name == "finalize" &&
                                                    method.descriptor == "()V" && code &&
                                                    code->instructions.size() == 1) {
    return "the JVM never calls an empty finalizer, and would call one that has a probe";
  }
  if (file.HasAnnotation(method, "Ljdk/internal/vm/annotation/IntrinsicCandidate;") ||
      file.HasAnnotation(method, "Ljdk/internal/HotSpotIntrinsicCandidate;") ||
      (java_version == 8 && IsIntrinsicOfJdk8(file.name(), method.name))) {
    return "it is an intrinsic: the JVM puts code of its own in its callers, which would skip the "
           "probe";
  }
  return {};
}

}  // namespace hotwick::hotspot
