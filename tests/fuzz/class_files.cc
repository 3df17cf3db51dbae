// The reader and the rewriter of Java's class files.

#include "rewrite/bytecode/test_classes.h"
#include "targets.h"

namespace hotwick::fuzz {
namespace {

namespace test_classes = bytecode::test_classes;

// The first byte chooses the probes.
void RunClassFile(Bytes input) {
  const auto dice = Take<uint8_t>(input);
  bytecode::ClassFile file;
  if (!file.Parse({reinterpret_cast<const uint8_t*>(input.data()), input.size()})) return;
  for (const bytecode::Member& method : file.methods()) {
    file.HasAnnotation(method, file.ParameterName(method, 1));
  }

  const auto calls = static_cast<bytecode::Calls>(dice % 8 % 7);
  test_classes::Everywhere chooser({calls, 0, (dice & 8) != 0, (dice & 16) != 0});
  bytecode::Writer out;
  if (Weave(file, chooser, out) != bytecode::Outcome::kWoven) return;
  bytecode::ClassFile woven;
  Check(woven.Parse(out.view()) && woven.methods().size() == file.methods().size());
  for (size_t i = 0; i < file.methods().size(); ++i) {
    const bytecode::Member& method = woven.methods()[i];
    if (bytecode::AsText(method.code) == bytecode::AsText(file.methods()[i].code)) continue;
    const std::optional<bytecode::Code> code = ReadCode(method);
    Check(code.has_value());
    for (uint32_t pc = 0; pc < code->instructions.size();) {
      const auto instruction = bytecode::Decode(code->instructions, pc);
      Check(instruction.has_value());
      for (size_t target = 0; target < instruction->TargetCount(); ++target) {
        Check(static_cast<size_t>(instruction->Target(target)) < code->instructions.size());
      }
      pc = instruction->end();
    }
  }
}

std::string SeedClassFile() { return test_classes::U1({2 + 8 + 16}) + test_classes::Sample(); }

}  // namespace

const Target kClassFile{"class_file", RunClassFile, SeedClassFile};

}  // namespace hotwick::fuzz
