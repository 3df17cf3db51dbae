#pragma once

#include "rewrite/il/editor.h"
#include "rewrite/il/weave.h"

namespace hotwick::rewrite::il {

// Pushes `value` as a `type`, which for void is nothing. Refuses the method if it is no such value.
void PushConstant(Editor& editor, Type type, const Constant& value);

// Empty if the type is no Nullable.
Type InsideNullable(const Metadata& metadata, Type type);

}  // namespace hotwick::rewrite::il
