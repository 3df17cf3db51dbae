#include "agent/coreclr/heap_walk_layout.h"

namespace hotwick::agent::coreclr {

std::optional<TypeHeader> TypeLayouts::HeaderOf(ClassId type) const {
  const auto header = type % kWord == 0 ? memory_.Load<TypeHeader>(type) : std::nullopt;
  if (!header || (header->is_filler() && header->class_or_canonical == 0)) return header;
  // The class points back to the first type that had it.
  const bool shares = header->class_or_canonical % kWord != 0;
  const ClassId canonical = shares ? header->class_or_canonical / kWord * kWord : type;
  if (canonical == 0 || Word(ClassOf(*header) + 2 * kWord) != canonical) return std::nullopt;
  return header;
}

uintptr_t TypeLayouts::ClassOf(const TypeHeader& header) const {
  const uintptr_t link = header.class_or_canonical;
  if (link % kWord == 0) return link;
  return Word(link / kWord * kWord + offsetof(TypeHeader, class_or_canonical));
}

ModuleId TypeLayouts::OwnerOf(const TypeHeader& header) const {
  return runtime_major_ == 8 ? header.module : Word(header.auxiliary + kWord);
}

std::optional<Field> TypeLayouts::FieldAt(uintptr_t address, ClassId owner) const {
  struct Description {
    ClassId owner;
    uint32_t row : 24;
    uint32_t is_static : 1;
    uint32_t is_thread_static : 1;
    uint32_t is_in_image : 1;
    uint32_t access : 3;
    uint32_t has_long_row : 1;
    uint32_t unused : 1;
    uint32_t offset : 27;
    uint32_t element_type : 5;
  };
  constexpr uint32_t kStruct = 0x11;
  constexpr uint32_t kClass = 0x12;
  constexpr Token kFieldTable = 0x0400'0000;
  const auto field = memory_.Load<Description>(address);
  // What follows the last field may begin with its owner too, but then goes on with a pointer.
  if (!field || field->owner != owner || field->element_type == 0) return std::nullopt;
  // .NET 8 may keep a hash of the name above a short row.
  const uint32_t row_mask = runtime_major_ == 8 && field->has_long_row == 0 ? 0x1'ffff : 0xff'ffff;
  return Field{.token = kFieldTable | (field->row & row_mask),
               .offset = field->offset,
               .is_static = field->is_static != 0,
               .is_thread_static = field->is_thread_static != 0,
               .is_reference = field->element_type == kClass,
               .is_struct = field->element_type == kStruct && field->is_in_image == 0,
               .is_in_image = field->is_in_image != 0,
               .element_type = static_cast<uint8_t>(field->element_type)};
}

}  // namespace hotwick::agent::coreclr
