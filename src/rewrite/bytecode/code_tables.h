#pragma once

#include <cstddef>

#include "rewrite/bytecode/bytes.h"
#include "rewrite/bytecode/class_file.h"
#include "rewrite/bytecode/layout.h"
#include "rewrite/bytecode/pool.h"

namespace hotwick::bytecode {

// Writes the tables of lines, variables and type annotations for the new code, and returns how many
// they are. Our handlers that come before the program's are `handler_shift`. Any other attribute
// might hold old positions, and is left out; the JVM reads none.
size_t MoveCodeTables(const ClassFile& file, const Code& code, const Layout& layout,
                      size_t handler_shift, Pool& pool, Writer& out);

}  // namespace hotwick::bytecode
