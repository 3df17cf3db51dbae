#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <utility>

#include "base/flat_map.h"
#include "wire/records.h"
#include "wire/ring.h"

namespace hotwick::agent {

// Gives ids to names and frames, and tells the recorder of each once. For the holder of the ring's
// lock.
//
// A definition waits briefly for room in the ring. Where one is still lost, or a cap in
// wire/records.h is reached, the id is kNone or kUnknown, which reads as "[unknown]". Cache no such
// id.
class Names {
 public:
  class Output {
   public:
    // True once the ring has room for a record of any size.
    virtual bool MakeRoom() = 0;
    // Has the recorder read the ring now.
    virtual void Hurry() = 0;

   protected:
    ~Output() = default;
  };

  Names(wire::RingWriter& ring, Output& output) : ring_(ring), output_(output) {}

  // `name` is UTF-8, and is cut at wire::kMaxNameBytes. Equal arguments give one id.
  wire::SymbolId Symbol(wire::SymbolRole role, std::string_view name,
                        std::string_view source_file = {});
  wire::FrameId Frame(wire::SymbolId symbol, wire::CodeForm form = wire::CodeForm::kUnknown,
                      uint8_t tier = 0, uint32_t line = 0, bool inexact = false);
  wire::FrameId StubFrame(std::string_view name) {
    return Frame(Symbol(wire::SymbolRole::kStub, name));
  }

  // `path` is the file as this process sees it. `mvid` is the 16 bytes in its metadata, or empty;
  // with them, a file that has been replaced since it was loaded gives no lines rather than wrong
  // ones. An assembly without a path has no id.
  wire::AssemblyId Assembly(std::string_view path, std::string_view mvid = {});
  // The same as Frame where `place` has no assembly.
  wire::FrameId IlFrame(wire::SymbolId symbol, wire::CodeForm form, uint8_t tier,
                        wire::IlPlace place);

  wire::ModuleId Module(std::string_view path, std::string_view build_id);
  wire::FrameId NativeFrame(wire::ModuleId module, uint64_t function, uint64_t instruction);

  void NameThread(uint32_t tid, std::string_view name);
  // A sentence for the report, on what limits this recording. A repeat is ignored.
  void Note(std::string_view sentence);

  // Starts a new epoch if the tables have grown large, so that code which comes and goes can never
  // fill them. Not within a walk, and only for a recorder that has allowed it: see wire/flight.h.
  void RenewIfLarge(uint64_t now_ns);
  // Whether that has happened since `seen` was last passed. Then all cached ids of symbols and
  // frames are to be dropped. It needs no lock.
  bool RenewedSince(uint32_t& seen) const {
    const uint32_t renewals = renewals_.load(std::memory_order_relaxed);
    return std::exchange(seen, renewals) != renewals;
  }

 private:
  // Lines and instructions may fill only a part of the table of frames, so that a long recording
  // loses them rather than its names.
  bool HasRoomForPlace(uint64_t key);

  // Finds the id of `key`, or has `record` define the next one.
  template <typename Record, typename Id>
  Id Intern(base::FlatMap<Id>& ids, uint64_t key, Record record, std::string_view tail = {},
            std::string_view more_tail = {});

  wire::RingWriter& ring_;
  Output& output_;
  // Keyed by 64-bit hashes: at these caps a collision has odds below one in ten million.
  base::FlatMap<wire::ModuleId> modules_{wire::kMaxModules};
  base::FlatMap<wire::AssemblyId> assemblies_{wire::kMaxAssemblies};
  base::FlatMap<wire::SymbolId> symbols_{wire::kMaxSymbols};
  base::FlatMap<wire::FrameId> frames_{wire::kMaxFrames};
  base::FlatMap<bool> notes_{64};
  uint32_t epoch_ = 0;
  std::atomic<uint32_t> renewals_ = 0;
  uint64_t renewed_ns_ = 0;
};

}  // namespace hotwick::agent
