#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/recorder/profiles/drops.h"
#include "host/recorder/profiles/outer_frames.h"
#include "host/recording/in_use.h"
#include "host/recording/writer.h"
#include "host/symbols/symbolizer.h"
#include "wire/ring.h"

namespace hotwick::recorder {

// Turns one agent's ids into the recording's frames. The agent is not trusted: a definition out of
// turn or past a cap is counted and ignored, and an id that was never defined reads as "[unknown]".
class FrameCatalog {
 public:
  FrameCatalog(pid_t pid, recording::Writer& writer, symbols::Symbolizer& symbolizer)
      : pid_(pid), writer_(writer), symbolizer_(symbolizer) {}

  // From now on the frames go to `taker` in the order of their ids, and not to the recording.
  void DivertTo(std::function<void(const recording::Frame&)> taker) { taker_ = std::move(taker); }
  // As wire::kRenewNames does.
  void AllowRenewals() { may_renew_ = true; }
  void ListInUse(recording::InUse& in_use) const;

  const Drops& drops() const { return drops_; }

  // Ignores a record that is no definition.
  void Define(const wire::RecordView& record);

  // `ids` is the tail of a SampleRecord.
  Stack StackOf(std::string_view ids, bool truncated);
  // Above the last managed frame of a stack that was taken in a callback are the runtime and our
  // own code. This removes them; of a thread without one, it keeps only the root.
  void CutCallback(Stack& stack) const;
  // From .NET 9 on, managed code of the runtime's lies between a thrower and that callback.
  void CutDispatch(Stack& stack) const;
  bool ReachesRoot(const Stack& stack) const {
    return writer_.KindOf(stack.front()) != recording::FrameKind::kMarker;
  }

 private:
  struct Module {
    std::string path;
    std::string build_id;
    recording::FrameKind kind;
    std::shared_ptr<symbols::ModuleSymbols> symbols;
    std::unordered_map<uint64_t, std::optional<std::string>> names;  // Of functions, by address.
    bool was_asked = false;
  };
  struct Assembly {
    std::string path;
    std::string mvid;
    bool searched = false;  // For its PDB, which is done for its first frame.
    std::unique_ptr<symbols::PortablePdb> pdb;
  };
  struct Symbol {
    std::string name;
    std::string source_file;
    wire::SymbolRole role;
  };

  // Each by the number in its id, less one.
  struct Epoch {
    uint32_t number = 0;
    std::vector<Symbol> symbols;
    std::vector<uint32_t> frames;
    size_t text_bytes = 0;
  };

  // Null if it is not known.
  Epoch* FindEpoch(uint32_t number);
  // The one that `id` is to be defined in, which it may begin. Null if it is out of turn, or full.
  template <typename Id>
  Epoch* EpochToDefine(Id id);
  // Each is false if it is ignored.
  bool DefineModule(const wire::ModuleRecord& record, std::string_view tail);
  bool DefineAssembly(const wire::AssemblyRecord& record, std::string_view tail);
  bool DefineSymbol(const wire::SymbolRecord& record, std::string_view tail);
  recording::Frame FrameOf(const wire::NativeFrameRecord& record);
  recording::Frame FrameOf(const wire::SymbolFrameRecord& record);
  recording::Frame FrameOf(const wire::IlFrameRecord& record);
  const symbols::PortablePdb* PdbOf(wire::AssemblyId id);
  uint32_t UnknownFrame();
  template <typename Record>
  bool DefineFrame(const Record& record);

  pid_t pid_;
  recording::Writer& writer_;
  symbols::Symbolizer& symbolizer_;
  std::function<void(const recording::Frame&)> taker_;
  // Each by its id less one.
  std::vector<Module> modules_;
  std::vector<Assembly> assemblies_;
  std::vector<Epoch> epochs_{1};  // The first, and then the last two.
  bool may_renew_ = false;
  size_t path_bytes_ = 0;
  size_t pdb_budget_ = size_t{256} << 20;
  Drops drops_;
};

// The index of one of the bracketed frames in host/recording/model.h.
uint32_t MarkerFrame(recording::Writer& writer, std::string_view name);

}  // namespace hotwick::recorder
