#pragma once

#include <cstdint>
#include <optional>

#include "agent/core/names.h"
#include "agent/hotspot/class_texts.h"
#include "agent/hotspot/fields.h"
#include "agent/hotspot/java_names.h"
#include "agent/hotspot/layout.h"
#include "agent/hotspot/line_tables.h"
#include "agent/hotspot/signal/capture.h"
#include "base/flat_map.h"
#include "unwind/memory.h"

namespace hotwick::hotspot {

// Names the JVM's Method structures, whose addresses are reused in two ways. After an unloading,
// the class counts differ, and every name is read again. After a redefinition, the address of the
// method's bytecode differs.
class MethodNames {
 public:
  MethodNames(const Layout::Methods& layout, const unwind::Memory& process, agent::Names& names)
      : layout_(layout), process_(process), names_(names), lines_(names) {}

  const Layout::Methods& layout() const { return layout_; }

  // `sampled` is what the counts were when the sample was taken.
  void BeginSample(ClassCounts sampled) { sampled_ = sampled; }

  uint64_t sampled_unloadings() const { return sampled_.unloaded; }
  // Whether classes have been unloaded since the sample was taken.
  bool IsLate() const { return CurrentClassCounts().unloaded != sampled_.unloaded; }

  // `bytecode` points into the method's code, or is an index there: 0 at its entry, and any during
  // a collection on JDK 8. A frame saves it only for a call, so `in_register` counts instead if it
  // points there.
  wire::FrameId InterpretedFrame(uintptr_t method, uintptr_t bytecode, uintptr_t in_register = 0);
  // For a method that the live compilation `compile_id` refers to.
  wire::FrameId CompiledFrame(uintptr_t method, uint32_t compile_id, wire::CodeForm form,
                              uint8_t tier, std::optional<uint32_t> bytecode_index = {},
                              bool inexact = false);

  // Whether a frame that was handed out is one of Continuation.run's.
  bool RunsContinuation(wire::FrameId frame) {
    return continuation_frames_.Find(static_cast<uint64_t>(frame)) != nullptr;
  }

  // The InstanceKlass of a method that has just been named, or 0 if it must not be retransformed.
  uintptr_t ModifiableClassOf(uintptr_t method) {
    const Entry* entry = Cached(method);
    return entry != nullptr && entry->modifiable ? entry->holder : 0;
  }
  bool ReadClassName(uintptr_t holder, Name& name) const {
    return ReadSymbol(process_.Load(holder + layout_.class_name), name);
  }

  // Drops every id that has been handed out.
  void ForgetFrames() {
    entries_.Clear();
    lines_.Clear();
    continuation_frames_.Clear();
  }

  // From now on, `symbols` gets the symbol of each frame that is handed out.
  void ReportSymbolsTo(base::FlatMap<wire::SymbolId>& symbols) { symbols_ = &symbols; }

 private:
  struct Entry {
    uint64_t unloaded;        // The count for which the entry holds.
    uint64_t first_unloaded;  // The earliest for which the address is known to have had this name.
    uintptr_t holder;         // 0 for a hidden class, which can go before its loader.
    uintptr_t const_method;
    uint32_t code_size;
    uint32_t compile_id;  // The newest that had been seen when the entry was last checked.
    LineTables::Table lines;
    wire::FrameId interpreted;  // The last one, which was at `interpreted_index`.
    uint16_t interpreted_index;
    bool runs_continuation;
    bool modifiable;
  };

  Entry* Cached(uintptr_t method);
  Entry* ReadAndCache(uintptr_t method);
  std::optional<Entry> Read(uintptr_t method);
  // The address of the class's debug extension, or 0. None if the class cannot be read.
  std::optional<uintptr_t> ReadClass(uintptr_t pool, const Fields& header, Name& name, Name& file);
  std::optional<uintptr_t> SymbolAt(uintptr_t pool, uint16_t index) const {
    return process_.Load(pool + layout_.pool_bytes + index * sizeof(uintptr_t));
  }
  bool IsPermanent(uintptr_t holder) const;
  bool ReadSymbol(std::optional<uintptr_t> symbol, Name& text) const;
  void ReadLines(const unwind::Memory& memory, uintptr_t start, uintptr_t end);
  std::string_view ReadDebugExtension(uintptr_t address);
  bool Holds(const Entry& entry, uintptr_t bytecode) const;
  wire::FrameId Frame(const Entry& entry, wire::CodeForm form, uint8_t tier,
                      std::optional<uint32_t> bytecode_index, bool inexact = false);

  const Layout::Methods& layout_;
  const unwind::Memory& process_;
  agent::Names& names_;
  LineTables lines_;
  ClassTexts classes_;
  base::Array<char> scratch_{size_t{1} << 20};
  base::FlatMap<bool> continuation_frames_{1024};
  ClassCounts sampled_;
  uint32_t newest_compile_id_ = 0;
  base::FlatMap<Entry> entries_{size_t{1} << 16};
  base::FlatMap<wire::SymbolId>* symbols_ = nullptr;
};

}  // namespace hotwick::hotspot
