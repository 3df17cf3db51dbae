#pragma once

// Compiles the probes' expressions. Each function adds to `programs`, and its error says what is
// wrong and where.

#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"
#include "wire/probe_program.h"

namespace hotwick::probe {

Result<wire::Program> CompileExpression(std::string_view source, wire::Programs& programs);

// "total {sum} of {items.size}". Two braces stand for one.
struct Template {
  std::vector<wire::Program> outputs;
  std::vector<std::string> texts;  // Before each output, and after the last.
};

Result<Template> CompileTemplate(std::string_view source, wire::Programs& programs);

}  // namespace hotwick::probe
