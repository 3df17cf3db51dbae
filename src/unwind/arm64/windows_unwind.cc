#include "unwind/windows_unwind.h"

#include <algorithm>
#include <array>
#include <span>

#include "unwind/arm64/unwind_codes.h"

namespace hotwick::unwind {
namespace {

constexpr uint32_t kInstructionBytes = 4;
constexpr int64_t kLargestFrame = int64_t{1} << 30;

// The entry's second word is the unwind data itself, and not the offset of a record.
bool IsPacked(uint32_t unwind_info) { return BitField(unwind_info, 0, 2) != 0; }

// Of a record's first word, and of the word that it has for each epilog.
uint32_t InstructionsIn(uint32_t word) { return BitField(word, 0, 18); }

// The rule once `codes` are all that is left to undo. Positions count from `base`.
std::optional<Rule> Undo(std::span<const UnwindCode> codes) {
  Register base = kStackPointer;
  int64_t top = 0;
  std::optional<int64_t> saved_fp;
  std::optional<int64_t> saved_lr;
  for (const UnwindCode& code : codes) {
    if (code.sets_fp != UnwindCode::kNowhere) {
      if (saved_fp || saved_lr) return std::nullopt;
      base = kFramePointer;
      top = -code.sets_fp;
    }
    if (code.saves_fp != UnwindCode::kNowhere) saved_fp = top + code.saves_fp;
    if (code.saves_lr != UnwindCode::kNowhere) saved_lr = top + code.saves_lr;
    top += code.lowers_sp;
    if (top > kLargestFrame) return std::nullopt;
  }
  if (top < 0) return std::nullopt;
  Rule rule = Rule::JustCalled();
  rule.base = base;
  rule.cfa_offset = static_cast<int32_t>(top);
  if (saved_fp) {
    rule.fp = Rule::Fp::kAtCfa;
    rule.fp_offset = static_cast<int32_t>(*saved_fp - top);
  }
  if (saved_lr) rule.return_offset = static_cast<int32_t>(*saved_lr - top);
  return rule;
}

// In the prolog or the body, when `done` instructions of the prolog have run.
std::optional<Rule> RuleAfter(const UnwindCodes& prolog, size_t done) {
  return Undo(prolog.all().subspan(prolog.own_count() - std::min(done, prolog.own_count())));
}

// Code that replaces a method on the stack (OSR) begins with a code for that method's frame, which
// no instruction of its own makes.
bool InheritsFrame(const Memory& memory, uintptr_t begin, const UnwindCodes& prolog) {
  constexpr uint32_t kLowerSp = 0xd100'03ff;  // sub sp, sp, #0
  constexpr uint32_t kOperand = 0x007f'fc00;
  if (prolog.own_count() == 0) return false;
  const UnwindCode& first = prolog.all()[prolog.own_count() - 1];
  const auto instruction = memory.Load<uint32_t>(begin);
  if (!instruction || !first.only_allocates) return false;
  const uint32_t bytes = BitField(*instruction, 10, 12) << (12 * BitField(*instruction, 22, 1));
  return (*instruction & ~kOperand) != kLowerSp || static_cast<int32_t>(bytes) != first.lowers_sp;
}

std::optional<Rule> RuleOfPacked(uint32_t word, size_t size, size_t at, bool after_call) {
  const auto prolog = UnwindCodes::Unpack(word);
  if (!prolog) return std::nullopt;
  // The one epilog is at the end. It mirrors the prolog, but for the setting of fp.
  std::span<const UnwindCode> epilog = prolog->all().first(prolog->own_count());
  if (!epilog.empty() && epilog[0].sets_fp != UnwindCode::kNowhere) epilog = epilog.subspan(1);
  const size_t before_return = size - 1 - at;
  if (!after_call && prolog->own_count() != 0 && before_return <= epilog.size()) {
    return Undo(epilog.last(before_return));
  }
  return RuleAfter(*prolog, at);
}

// An .xdata record: a header, a word for each epilog, and the codes.
class Record {
 public:
  bool Read(const Memory& memory, uintptr_t address) {
    header_ = memory.Load<uint32_t>(address).value_or(0);
    epilog_count_ = BitField(header_, 22, 5);
    size_t words = BitField(header_, 27, 5);
    epilogs_ = address + sizeof(uint32_t);
    if (epilog_count_ == 0 && words == 0) {
      const uint32_t extension = memory.Load<uint32_t>(epilogs_).value_or(0);
      epilog_count_ = BitField(extension, 0, 16);
      words = BitField(extension, 16, 8);
      epilogs_ += sizeof(uint32_t);
    }
    size_ = words * sizeof(uint32_t);
    const uintptr_t codes = epilogs_ + (has_last_epilog() ? 0 : epilog_count_ * sizeof(uint32_t));
    return size_ != 0 && memory.Read(codes, bytes_.data(), size_);
  }

  std::optional<UnwindCodes> CodesFrom(size_t index) const {
    return UnwindCodes::Decode(std::span(bytes_).first(size_).subspan(std::min(index, size_)));
  }

  struct Epilog {
    size_t first_code;
    std::optional<size_t> start;  // None for one that ends where the function does.
  };

  // The only one that instruction number `at` can be in.
  std::optional<Epilog> EpilogNear(const Memory& memory, size_t at) const {
    if (has_last_epilog()) return Epilog{epilog_count_, std::nullopt};
    std::optional<Epilog> found;
    for (size_t index = 0; index < epilog_count_; ++index) {
      const auto word = memory.Load<uint32_t>(epilogs_ + index * sizeof(uint32_t));
      if (!word || InstructionsIn(*word) > at) break;
      found = {BitField(*word, 22, 10), InstructionsIn(*word)};
    }
    return found;
  }

 private:
  // Then the count of epilogs is the index of the only one's first code.
  bool has_last_epilog() const { return BitField(header_, 21, 1) != 0; }

  uint32_t header_ = 0;
  size_t epilog_count_ = 0;
  uintptr_t epilogs_ = 0;
  size_t size_ = 0;
  std::array<uint8_t, 255 * sizeof(uint32_t)> bytes_;
};

}  // namespace

constinit const size_t kRuntimeFunctionBytes = 8;

// An entry has no end, so that is read from its unwind data.
std::optional<RuntimeFunction> ReadRuntimeFunction(const Memory& memory, uintptr_t base,
                                                   uintptr_t address) {
  const auto entry = memory.Load<std::array<uint32_t, 2>>(address);
  if (!entry) return std::nullopt;
  const auto [begin, unwind_info] = *entry;
  if (IsPacked(unwind_info)) {
    return {{begin, begin + kInstructionBytes * BitField(unwind_info, 2, 11), unwind_info}};
  }
  // The JIT fills an entry in after it has made room for it.
  const auto header = unwind_info != 0 ? memory.Load<uint32_t>(base + unwind_info) : std::nullopt;
  if (!header) return std::nullopt;
  return {{begin, begin + kInstructionBytes * InstructionsIn(*header), unwind_info}};
}

bool IsUnwindInfo(const Memory& memory, uintptr_t address) {
  const auto header = memory.Load<uint32_t>(address);
  return header && BitField(*header, 18, 2) == 0 && InstructionsIn(*header) != 0;
}

std::optional<Rule> WindowsRuleAt(const Memory& memory, uintptr_t base,
                                  const RuntimeFunction& function, ProgramCounter pc) {
  const uintptr_t begin = base + function.begin;
  const size_t size = (function.end - function.begin) / kInstructionBytes;
  const size_t at = (pc.address() - begin) / kInstructionBytes;
  if (IsPacked(function.unwind_info)) {
    return RuleOfPacked(function.unwind_info, size, at, pc.after_call());
  }
  Record record;
  const uintptr_t address = base + function.unwind_info;
  if (!IsUnwindInfo(memory, address) || !record.Read(memory, address)) return std::nullopt;

  if (const auto epilog = pc.after_call() ? std::nullopt : record.EpilogNear(memory, at)) {
    const auto codes = record.CodesFrom(epilog->first_code);
    if (!codes) return std::nullopt;
    // Its return or tail call has no code. The epilog of a fragment may lack that instruction.
    const bool leaves = codes->own_count() == codes->all().size();
    const size_t length = codes->own_count() + (leaves ? 1 : 0);
    const size_t done = at - epilog->start.value_or(size - length);
    if (done < length) return Undo(codes->all().subspan(done));
  }
  const auto prolog = record.CodesFrom(0);
  if (!prolog) return std::nullopt;
  const bool inherits = at < prolog->own_count() && InheritsFrame(memory, begin, *prolog);
  return RuleAfter(*prolog, inherits ? at + 1 : at);
}

}  // namespace hotwick::unwind
