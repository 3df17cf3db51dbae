#include "agent/hotspot/layout.h"

#include <array>
#include <cstddef>

#include "arch/agent/hotspot/machine.h"

namespace hotwick::hotspot {
namespace {

constexpr intptr_t kWord = sizeof(uintptr_t);

// What the tables do not export.
struct Version {
  int first, last;
  intptr_t bytecode_pointer_slot;
  uint8_t excluded_bytes;
  bool loader_is_handle;
};
constexpr std::array kVersions = {
    Version{8, 8, kBytecodeSlotIn8, 0, false},
    Version{11, 19, kBytecodeSlot, 0, true},
    Version{20, 22, kBytecodeSlot, 1, true},
    Version{25, 25, kBytecodeSlot, 1, true},
};
constexpr intptr_t kSenderSpSlot = -1;
constexpr intptr_t kMethodSlot = -3;

class LayoutReader {
 public:
  LayoutReader(const VmTables& tables, Version version) : tables_(tables), version_(version) {}

  std::optional<Layout> Read() {
    const Layout layout{Heaps(), Blob(), Nmethod(), Methods(), Interpreter(), Calls()};
    const bool anchor_is_ours = Field("JavaFrameAnchor", "_last_Java_sp") == offsetof(Anchor, sp) &&
                                Field("JavaFrameAnchor", "_last_Java_pc") == offsetof(Anchor, pc) &&
                                Field("JavaFrameAnchor", "_last_Java_fp") == offsetof(Anchor, fp);
    return complete_ && anchor_is_ours ? std::optional(layout) : std::nullopt;
  }

 private:
  using Found = std::optional<uintptr_t>;

  uintptr_t Need(Found first, Found second = {}) {
    complete_ &= first || second;
    return first.value_or(second.value_or(0));
  }
  uintptr_t Field(std::string_view type, std::string_view field) {
    return Need(tables_.Offset(type, field));
  }
  Found InNmethod(std::string_view field) const {
    const Found own = tables_.Offset("nmethod", field);
    return own ? own : tables_.Offset("CompiledMethod", field);
  }
  // Versions 9 to 22 keep a pointer where the others keep an offset from `base`.
  Place PointerOrOffset(Found pointer, Found offset, Found base = {}) {
    return pointer ? Place{.pointer = pointer} : Place{base, Need(offset)};
  }
  Place DeoptHandler(std::string_view pointer, std::string_view offset, std::string_view in_8) {
    return PointerOrOffset(InNmethod(pointer),
                           InNmethod(offset) ? InNmethod(offset) : InNmethod(in_8));
  }

  Layout::CodeHeaps Heaps() {
    const Found list = tables_.StaticAddress("CodeCache", "_heaps");
    return {
        .root = Need(list, tables_.StaticAddress("CodeCache", "_heap")),
        .is_list = list.has_value(),
        .list_size = Need(tables_.Offset("GrowableArrayBase", "_len"),
                          tables_.Offset("GenericGrowableArray", "_len")),
        .list_items = Field("GrowableArray<int>", "_data"),
        .memory = Field("CodeHeap", "_memory"),
        .segment_map = Field("CodeHeap", "_segmap"),
        .log2_segment_size = Field("CodeHeap", "_log2_segment_size"),
        .space_low = Field("VirtualSpace", "_low"),
        .space_high = Field("VirtualSpace", "_high"),
        .block_header_bytes = Need(tables_.Size("HeapBlock")),
        .block_used = Field("HeapBlock::Header", "_used"),
    };
  }

  Layout::Blob Blob() {
    return {
        .name = Field("CodeBlob", "_name"),
        .size = Field("CodeBlob", "_size"),
        .frame_words = Field("CodeBlob", "_frame_size"),
        .frame_complete = Field("CodeBlob", "_frame_complete_offset"),
        .code = PointerOrOffset(tables_.Offset("CodeBlob", "_code_begin"),
                                tables_.Offset("CodeBlob", "_code_offset")),
    };
  }

  Layout::Nmethod Nmethod() {
    // Version 25 keeps these two blocks in the C heap. Metadata follows the relocations in the one,
    // and scopes follow the pcs in the other.
    const Found mutable_data = tables_.Offset("CodeBlob", "_mutable_data");
    const Found immutable_data = InNmethod("_immutable_data");
    const Place scopes = PointerOrOffset(InNmethod("_scopes_data_begin"),
                                         InNmethod("_scopes_data_offset"), immutable_data);
    return {
        .method = Need(InNmethod("_method")),
        .compile_id = Need(InNmethod("_compile_id")),
        .tier = Need(InNmethod("_comp_level")),
        .original_pc = Need(InNmethod("_orig_pc_offset")),
        .deopt_handler =
            DeoptHandler("_deopt_handler_begin", "_deopt_handler_offset", "_deoptimize_offset"),
        .method_handle_deopt_handler = DeoptHandler(
            "_deopt_mh_handler_begin", "_deopt_mh_handler_offset", "_deoptimize_mh_offset"),
        .pcs = {immutable_data, Need(InNmethod("_scopes_pcs_offset"))},
        .pcs_end = immutable_data ? scopes : Place{{}, Need(InNmethod("_dependencies_offset"))},
        .scopes = scopes,
        .metadata = {mutable_data, mutable_data ? Field("CodeBlob", "_relocation_size")
                                                : Need(InNmethod("_metadata_offset"))},
        .pc_bytes = Need(tables_.Size("PcDesc")),
        .pc_offset = Field("PcDesc", "_pc_offset"),
        .pc_scope = Field("PcDesc", "_scope_decode_offset"),
        .excluded_bytes = version_.excluded_bytes,
        .entry_index = Need(InNmethod("_entry_bci")),
    };
  }

  Layout::Methods Methods() {
    const Found source_in_pool = tables_.Offset("ConstantPool", "_source_file_name_index");
    return {
        .const_method = Field("Method", "_constMethod"),
        .const_method_bytes = Need(tables_.Size("ConstMethod")),
        .constants = Field("ConstMethod", "_constants"),
        .code_size = Field("ConstMethod", "_code_size"),
        .name_index = Field("ConstMethod", "_name_index"),
        .pool_bytes = Need(tables_.Size("ConstantPool")),
        .pool_holder = Field("ConstantPool", "_pool_holder"),
        .pool_length = Field("ConstantPool", "_length"),
        .class_name = Field("Klass", "_name"),
        .symbol_length = Field("Symbol", "_length"),
        .symbol_body = Field("Symbol", "_body"),
        .loader_data = Need(tables_.Offset("Klass", "_class_loader_data"),
                            tables_.Offset("InstanceKlass", "_class_loader_data")),
        .loader = Field("ClassLoaderData", "_class_loader"),
        .loader_is_handle = version_.loader_is_handle,
        .const_method_words = Field("ConstMethod", "_constMethod_size"),
        .const_method_flags = Need(tables_.Offset("ConstMethod", "_flags"),
                                   tables_.Offset("ConstMethod", "_flags._flags")),
        .source_file_index =
            Need(source_in_pool, tables_.Offset("InstanceKlass", "_source_file_name_index")),
        .source_file_is_in_pool = source_in_pool.has_value(),
        .debug_extension = Field("InstanceKlass", "_source_debug_extension"),
        .excluded_bytes = version_.excluded_bytes,
        .counters = Field("Method", "_method_counters"),
        .call_count = Field("MethodCounters", "_invocation_counter"),
        .turn_count = Field("MethodCounters", "_backedge_counter"),
    };
  }

  Layout::Interpreter Interpreter() {
    return {
        .queue = Need(tables_.StaticAddress("AbstractInterpreter", "_code")),
        .queue_buffer = Field("StubQueue", "_stub_buffer"),
        .queue_end = Field("StubQueue", "_queue_end"),
        .codelet_size = Field("InterpreterCodelet", "_size"),
        .codelet_description = Field("InterpreterCodelet", "_description"),
        .sender_sp = kSenderSpSlot * kWord,
        .method = kMethodSlot * kWord,
        .bytecode_pointer = version_.bytecode_pointer_slot * kWord,
    };
  }

  Layout::Calls Calls() {
    return {
        .call_stub_return =
            Need(tables_.StaticAddress("StubRoutines", "_call_stub_return_address")),
        .entry_frame_wrapper = kCallWrapperSlot * kWord,
        .wrapper_anchor = Field("JavaCallWrapper", "_anchor"),
        .thread_anchor = Field("JavaThread", "_anchor"),
    };
  }

  const VmTables& tables_;
  Version version_;
  bool complete_ = true;
};

}  // namespace

std::optional<Layout> ReadLayout(const VmTables& tables, int java_version) {
  for (const Version& version : kVersions) {
    if (version.first <= java_version && java_version <= version.last) {
      return LayoutReader(tables, version).Read();
    }
  }
  return std::nullopt;
}

}  // namespace hotwick::hotspot
