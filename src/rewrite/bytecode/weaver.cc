#include "rewrite/bytecode/weaver.h"

#include "rewrite/bytecode/method_weaver.h"
#include "rewrite/bytecode/pool.h"

namespace hotwick::bytecode {
namespace {

constexpr size_t kPoolCountAt = 8;

}  // namespace

std::string_view Explain(Refusal refusal) {
  switch (refusal) {
    case Refusal::kNoCode:
      return "it is native or abstract, so it has no code to rewrite";
    case Refusal::kUnknownVersion:
      return "its class file is for a Java newer than 25";
    case Refusal::kMalformed:
      return "its bytecode has a shape that the rewriter cannot follow";
    case Refusal::kTooLong:
      return "with the probe it would pass the JVM's limit of 65,535 bytes of code";
    case Refusal::kTooManyLocals:
      return "it has too many local variables";
    case Refusal::kPoolFull:
      return "its class's constant pool has no room for the probe";
    case Refusal::kConstructorReturn:
      return "a constructor cannot return before it has made its object";
    case Refusal::kNoLines:
      return "it was compiled without line numbers";
    case Refusal::kNoMemory:
      break;
  }
  return "there was not enough memory to rewrite it";
}

Outcome Weave(const ClassFile& file, Chooser& chooser, Writer& out) {
  Pool pool(file);
  MethodWeaver weaver(file, chooser, pool);
  const Bytes bytes = file.bytes();
  Writer rest;  // All that follows the pool.
  size_t copied = file.pool_end();
  for (const Member& method : file.methods()) {
    const MethodProbes probes = chooser.ForMethod(method);
    if (probes.calls == Calls::kNothing && !probes.lines && !probes.fields) continue;
    if (const std::optional<Refusal> refusal = weaver.Weave(method, probes)) {
      chooser.Refused(method, *refusal);
    } else if (!weaver.attribute().empty()) {
      const size_t code_at = method.code.data() - bytes.data();
      rest.Append(bytes.subspan(copied, code_at - 4 - copied));
      rest.U4(weaver.attribute().size());
      rest.Append(weaver.attribute());
      copied = code_at + method.code.size();
      chooser.Woven(method, weaver.outgrew_jit());
    }
  }
  if (copied == file.pool_end()) return Outcome::kUnchanged;
  out.Clear();
  out.Append(bytes.first(file.pool_end()));
  out.SetU2(kPoolCountAt, pool.count());
  out.Append(pool.added());
  out.Append(rest.view());
  out.Append(bytes.subspan(copied));
  return out.ok() && rest.ok() && pool.ok() ? Outcome::kWoven : Outcome::kNoMemory;
}

}  // namespace hotwick::bytecode
