#include "agent/hotspot/probes/code_prints.h"

#include "base/hash.h"
#include "rewrite/bytecode/bridge.h"

namespace hotwick::hotspot {
namespace {

using base::Hash;
using base::HashText;
using bytecode::ClassFile;
using bytecode::Instruction;
using bytecode::Member;
using bytecode::Tag;

uint64_t HashConstant(const ClassFile& pool, size_t index) {
  switch (pool.TagAt(index)) {
    case Tag::kInteger:
    case Tag::kFloat:
      return pool.ConstantAt(index).U4();
    case Tag::kLong:
    case Tag::kDouble:
      return HashText(bytecode::AsText(pool.ConstantAt(index).Take(8)));
    case Tag::kClass:
    case Tag::kString:
    case Tag::kMethodType:
      return HashText(pool.Utf8(pool.ConstantAt(index).U2()));
    default:
      const bytecode::Reference member = pool.ReferenceAt(index);
      return HashText(member.owner, HashText(member.name, HashText(member.descriptor)));
  }
}

bool NamesConstant(uint8_t opcode) {
  return opcode == bytecode::kLdc || (opcode >= bytecode::kGetstatic && opcode <= bytecode::kNew) ||
         opcode == bytecode::kAnewarray || opcode == bytecode::kCheckcast ||
         opcode == bytecode::kInstanceof || opcode == bytecode::kMultianewarray;
}

uint64_t HashOperands(const ClassFile& pool, const Instruction& instruction) {
  if (NamesConstant(instruction.opcode)) return HashConstant(pool, instruction.operand);
  if (const size_t targets = instruction.TargetCount()) return targets;
  return HashText(bytecode::AsText(instruction.bytes));
}

// The JVM makes bridges of its own for default methods, which no class file has.
uint64_t HashMethod(const ClassFile& pool, const Member& method, bytecode::Bytes code) {
  if (code.empty() || (method.access & bytecode::kAccBridge) != 0) return 0;
  uint64_t hash = HashText(method.name, HashText(method.descriptor));
  for (auto next = bytecode::Decode(code, 0); next; next = bytecode::Decode(code, next->end())) {
    hash = Hash(HashOperands(pool, *next), Hash(next->opcode, hash));
  }
  return hash;
}

}  // namespace

// The methods come in any order, so their hashes are added.
uint64_t CodePrint(const ClassFile& file) {
  uint64_t sum = 0;
  for (const Member& method : file.methods()) {
    if (const auto code = bytecode::ReadCode(method)) {
      sum += HashMethod(file, method, code->instructions);
    }
  }
  return sum;
}

std::optional<uint64_t> CodePrint(const LoadedClass& loaded) {
  LoadedPool pool;
  if (!loaded.IsLinked() || !pool.Read(loaded)) return std::nullopt;
  uint64_t sum = 0;
  loaded.ForEachCode([&](const Member& method, bytecode::Bytes code) {
    sum += HashMethod(pool.file(), method, code);
  });
  return sum;
}

bool CallsBridge(const LoadedClass& loaded) {
  return AnyInstruction(loaded, [](const ClassFile& pool, const Instruction& instruction) {
    return instruction.opcode == bytecode::kInvokestatic &&
           pool.ReferenceAt(instruction.operand).owner == bytecode::kBridgeName;
  });
}

}  // namespace hotwick::hotspot
