// Usage: weave_classes IN OUT PROBE...
//
// Weaves the probes into every method, line and access to a field. IN and OUT are class files in a
// row, each after four bytes of size. Prints each refusal, and then how many methods were woven.

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <sstream>

#include "rewrite/bytecode/test_classes.h"

namespace hotwick::bytecode {
namespace {

MethodProbes ProbesNamed(std::span<char*> words) {
  constexpr std::array<std::string_view, 7> kCalls = {"",       "count", "record", "step",
                                                      "return", "throw", "delay"};
  MethodProbes probes;
  for (const std::string_view word : words) {
    const auto* found = std::find(kCalls.begin(), kCalls.end(), word);
    if (found != kCalls.end()) probes.calls = static_cast<Calls>(found - kCalls.begin());
    probes.lines = probes.lines || word == "log";
    probes.fields = probes.fields || word == "watch";
  }
  return probes;
}

bool WeaveAll(Reader in, std::ostream& out, const MethodProbes& probes) {
  ClassFile file;
  Writer woven;
  size_t methods = 0;
  while (!in.rest().empty()) {
    if (!file.Parse(in.Take(in.U4()))) return false;
    test_classes::Everywhere chooser(probes);
    // With any code in it, every object would need finalizing, and no JVM would start.
    if (file.name() == "java/lang/Object") chooser.spared = "finalize";
    const Outcome outcome = Weave(file, chooser, woven);
    if (outcome == Outcome::kNoMemory) return false;
    const Bytes bytes = outcome == Outcome::kWoven ? woven.view() : file.bytes();
    out << test_classes::U4(bytes.size()) << AsText(bytes);
    methods += chooser.woven;
    for (const auto& [method, refusal] : chooser.refused) {
      std::cout << file.name() << '.' << method << ": " << Explain(refusal) << '\n';
    }
  }
  std::cout << "RESULT woven=" << methods << '\n';
  return out.flush().good();
}

}  // namespace
}  // namespace hotwick::bytecode

int main(int count, char** arguments) {
  namespace bytecode = hotwick::bytecode;
  if (count < 4) return 2;
  std::ostringstream in;
  in << std::ifstream(arguments[1], std::ios::binary).rdbuf();
  std::ofstream out(arguments[2], std::ios::binary);
  const bytecode::Reader classes(bytecode::test_classes::AsBytes(in.view()));
  const auto probes = bytecode::ProbesNamed({arguments + 3, arguments + count});
  return bytecode::WeaveAll(classes, out, probes) ? 0 : 1;
}
