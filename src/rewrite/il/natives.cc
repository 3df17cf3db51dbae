#include "rewrite/il/natives.h"

namespace hotwick::rewrite::il {

PassedValue TakeValue(va_list& values) {
  const void* local = va_arg(values, const void*);
  const uintptr_t type = va_arg(values, uintptr_t);
  PassedValue value{.address = local, .by_ref = (type & kByRefBit) != 0};
  if (value.by_ref) value.address = *static_cast<const void* const*>(local);
  if (type < kFirstClassId) {
    value.element = static_cast<Element>(type / 2);
  } else {
    value.class_id = type & ~kByRefBit;
  }
  return value;
}

}  // namespace hotwick::rewrite::il
