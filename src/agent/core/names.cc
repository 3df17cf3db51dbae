#include "agent/core/names.h"

#include <type_traits>

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "wire/flight.h"

namespace hotwick::agent {

using base::Hash;
using base::HashText;

template <typename Record, typename Id>
Id Names::Intern(base::FlatMap<Id>& ids, uint64_t key, Record record, std::string_view tail,
                 std::string_view more_tail) {
  if (const Id* known = ids.Find(key)) return *known;
  constexpr bool kRenewed = std::is_same_v<Id, wire::SymbolId> || std::is_same_v<Id, wire::FrameId>;
  record.id = static_cast<Id>((kRenewed ? epoch_ << wire::kEpochShift : 0) | (ids.size() + 1));
  if (ids.Put(key, record.id) == nullptr) {
    Note("The agent's table of names filled up, so later code shows as [unknown].");
    return Id{};
  }
  if (output_.MakeRoom() && ring_.Write(record, tail, more_tail)) return record.id;
  ids.Erase(key);
  return Id{};
}

void Names::RenewIfLarge(uint64_t now_ns) {
  // An id outlasts one renewal, and may be on its way for a second and a batch.
  constexpr uint64_t kShortestEpochNs = 2 * base::kNsPerSecond;
  const bool large =
      symbols_.size() >= wire::kMaxSymbols / 16 || frames_.size() >= wire::kMaxFrames / 8;
  if (!large || now_ns < renewed_ns_ + kShortestEpochNs) return;
  renewed_ns_ = now_ns;
  symbols_.Clear();
  frames_.Clear();
  epoch_ = wire::NextEpoch(epoch_);
  ++renewals_;
}

bool Names::HasRoomForPlace(uint64_t key) {
  if (frames_.size() < wire::kMaxFrames / 4 || frames_.Find(key) != nullptr) return true;
  Note("The agent's table of lines filled up, so code that ran only later has no line numbers.");
  return false;
}

wire::SymbolId Names::Symbol(wire::SymbolRole role, std::string_view name,
                             std::string_view source_file) {
  name = base::Head(name, wire::kMaxNameBytes);
  source_file = base::Head(source_file, wire::kMaxNameBytes);
  const uint64_t key = HashText(name, HashText(source_file, static_cast<uint64_t>(role)));
  const wire::SymbolRecord record{.name_size = static_cast<uint16_t>(name.size()), .role = role};
  return Intern(symbols_, key, record, name, source_file);
}

wire::FrameId Names::Frame(wire::SymbolId symbol, wire::CodeForm form, uint8_t tier, uint32_t line,
                           bool inexact) {
  if (symbol == wire::SymbolId::kNone) return wire::FrameId::kUnknown;
  const uint64_t place = static_cast<uint64_t>(symbol) << 32 | line;
  const uint64_t key =
      Hash(place, Hash(uint64_t{inexact} << 16 | static_cast<uint64_t>(form) << 8 | tier));
  if (line != 0 && !HasRoomForPlace(key)) return Frame(symbol, form, tier, 0, inexact);
  return Intern(
      frames_, key,
      wire::SymbolFrameRecord{
          .symbol = symbol, .line = line, .form = form, .tier = tier, .inexact = inexact});
}

wire::AssemblyId Names::Assembly(std::string_view path, std::string_view mvid) {
  if (path.empty() || path.size() > wire::kMaxNameBytes) return wire::AssemblyId::kNone;
  const size_t known = assemblies_.size();
  const wire::AssemblyRecord record{.mvid_size = static_cast<uint32_t>(mvid.size())};
  const auto id = Intern(assemblies_, HashText(path, HashText(mvid)), record, mvid, path);
  if (assemblies_.size() != known) output_.Hurry();  // As for a module.
  return id;
}

wire::FrameId Names::IlFrame(wire::SymbolId symbol, wire::CodeForm form, uint8_t tier,
                             wire::IlPlace place) {
  if (symbol == wire::SymbolId::kNone || place.assembly == wire::AssemblyId::kNone) {
    return Frame(symbol, form, tier);
  }
  const uint64_t method = static_cast<uint64_t>(place.assembly) << 32 | place.method_token;
  const uint64_t site = static_cast<uint64_t>(symbol) << 32 | place.offset;
  const uint64_t key = Hash(method, Hash(site, Hash(static_cast<uint64_t>(form) << 8 | tier)));
  if (!HasRoomForPlace(key)) return Frame(symbol, form, tier);
  return Intern(frames_, key,
                wire::IlFrameRecord{.symbol = symbol, .place = place, .form = form, .tier = tier});
}

wire::ModuleId Names::Module(std::string_view path, std::string_view build_id) {
  const wire::ModuleRecord record{.build_id_size = static_cast<uint32_t>(build_id.size())};
  const auto id = Intern(modules_, HashText(path, HashText(build_id)), record, build_id, path);
  // The recorder can open the file only while this process lives.
  output_.Hurry();
  return id;
}

wire::FrameId Names::NativeFrame(wire::ModuleId module, uint64_t function, uint64_t instruction) {
  if (module == wire::ModuleId::kNone) return wire::FrameId::kUnknown;
  const uint64_t key = Hash(instruction, Hash(function, Hash(~static_cast<uint64_t>(module))));
  if (instruction != 0 && !HasRoomForPlace(key)) return NativeFrame(module, function, 0);
  return Intern(
      frames_, key,
      wire::NativeFrameRecord{.module = module, .address = function, .instruction = instruction});
}

void Names::NameThread(uint32_t tid, std::string_view name) {
  if (!output_.MakeRoom()) return;
  // Without it the thread keeps the short name that the kernel has.
  (void)ring_.Write(wire::ThreadNameRecord{tid}, base::Head(name, wire::kMaxNameBytes));
}

void Names::Note(std::string_view sentence) {
  // The recorder keeps fewer notes than fit here, and says when it has left some out.
  const uint64_t key = HashText(sentence);
  if (notes_.Find(key) != nullptr || notes_.full() || !output_.MakeRoom()) return;
  if (ring_.Write(wire::NoteRecord{}, sentence)) notes_.Put(key, true);
}

}  // namespace hotwick::agent
