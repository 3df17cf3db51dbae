#include "agent/coreclr/signal/await_capture.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bitset>
#include <cstring>

#include "agent/signal/stack_extent.h"
#include "arch/agent/coreclr/machine.h"
#include "unwind/registers.h"

namespace hotwick::agent::coreclr {

constinit AwaitCapture g_await_capture{};

namespace {

using Role = TaskType::Role;

constexpr size_t kWord = sizeof(uintptr_t);
constexpr size_t kMaxStackWords = (32 << 10) / kWord;
constexpr size_t kMaxAwaiters = 100;
constexpr uintptr_t kUsualMachineOffset = 0x40;  // In a box whose result takes a word at most.
constexpr size_t kMaxIteratorWords = 128;
constexpr int kMaxLinks = 256;  // For all boxes of a sample.

// The heap and the runtime's types are mapped high in the user's half of memory.
bool MayBePointer(uintptr_t word) {
  return word % kWord == 0 && word >> 32 != 0 && word >> kAddressBits == 0;
}

class BoxSearch {
 public:
  BoxSearch(KernelRoute memory, std::span<const uintptr_t> registers, uintptr_t stack_start,
            std::span<const uintptr_t> stack, std::span<uintptr_t> out)
      : memory_(memory),
        registers_(registers),
        stack_start_(stack_start),
        stack_(stack),
        out_(out) {}

  // Returns the number of words that it has filled.
  size_t Run() {
    ConsiderPairs();
    ConsiderAroundResumption();
    ReadBatch();
    return used_;
  }

 private:
  static constexpr size_t kBatch = KernelRoute::kMaxScattered;

  struct Object {
    uintptr_t address = 0;
    std::array<uintptr_t, TaskType::kMaxLink / kWord + 1> start{};  // Its type comes first.
    TaskType type;
  };

  // To read what every word points to would take ten times as long. But most state machines lie at
  // one offset in their box, and the thread has a pointer to each of the two.
  void ConsiderPairs() {
    std::bitset<8192> present;
    const auto bit_of = [&](uintptr_t word) { return word / kWord % present.size(); };
    const auto for_each_pointer = [&](auto use) {
      for (const auto words : {registers_, stack_}) {
        for (const uintptr_t word : words) {
          if (MayBeObject(word)) use(word);
        }
      }
    };
    for_each_pointer([&](uintptr_t word) { present[bit_of(word)] = true; });
    for_each_pointer([&](uintptr_t word) {
      if (present[bit_of(word + kUsualMachineOffset)]) Consider(word);
    });
  }

  // Any other box is kept by the frames that have resumed its method, or saved by that method.
  void ConsiderAroundResumption() {
    constexpr ptrdiff_t kWordsBelow = 8;
    constexpr ptrdiff_t kWordsAbove = 48;
    const auto slot = std::ranges::find_if(
        stack_, [](uintptr_t word) { return g_await_capture.unusual_returns.Has(word); });
    if (slot == stack_.end()) return;
    for (const uintptr_t word : std::span(slot - std::min(slot - stack_.begin(), kWordsBelow),
                                          slot + std::min(stack_.end() - slot, kWordsAbove))) {
      if (MayBeObject(word)) Consider(word);
    }
  }

  bool MayBeObject(uintptr_t word) const {
    return MayBePointer(word) && word - stack_start_ >= stack_.size_bytes();
  }

  void Consider(uintptr_t word) {
    if (std::ranges::count(std::span(batch_).first(batched_), word) != 0) return;
    batch_[batched_++] = word;
    if (batched_ == kBatch) ReadBatch();
  }

  void ReadBatch() {
    std::array<ClassId, kBatch> types;
    memory_.ReadWords(std::span(batch_).first(batched_), types.data());
    for (size_t index = 0; index < batched_; ++index) {
      if (!MayBePointer(types[index])) continue;
      const TaskType type = g_await_capture.types.Guess(memory_, types[index]);
      if (type.role == Role::kBox) Add({batch_[index], types[index], 0, type.size});
    }
    batched_ = 0;
  }

  void Add(CapturedBox box) {
    const auto is_machine = [&](uintptr_t word) { return box.IsMachine(word); };
    if (out_.size() - used_ < kCapturedBoxWords) return;
    box.last_field = WordAt(box.address + box.size - kWord);
    if (std::ranges::none_of(stack_, is_machine) && std::ranges::none_of(registers_, is_machine)) {
      return;
    }
    const std::span room = out_.subspan(used_ + kCapturedBoxWords);
    Follow(box, room.first(std::min(room.size(), kMaxAwaiters)));
    std::memcpy(&out_[used_], &box, sizeof(box));
    used_ += kCapturedBoxWords + box.awaiters;
  }

  // It ends at any object without a link, such as the list of a task that several await.
  void Follow(CapturedBox& box, std::span<ClassId> awaiters) {
    for (Object at = WaiterFor(ObjectAt(box.address)); at.type.link != 0; at = WaiterFor(at)) {
      if (++links_ > kMaxLinks || box.awaiters == awaiters.size()) {
        box.cut = 1;
        return;
      }
      if (at.type.role == Role::kBox) awaiters[box.awaiters++] = at.start[0];
    }
  }

  Object WaiterFor(const Object& object) const {
    if (object.type.link == 0) return {};
    const uintptr_t next = object.start[object.type.link / kWord];
    return next == 0 && object.type.role == Role::kBox ? ConsumerOf(object) : ObjectAt(next);
  }

  // Nothing awaits the box of an async iterator. Its state machine is an object, where the field
  // that refers back to the box is followed by a callback, and by whoever waits for the next item.
  Object ConsumerOf(const Object& box) const {
    if (box.type.size != kUsualMachineOffset + kWord) return {};
    const Object machine = ObjectAt(WordAt(box.address + kUsualMachineOffset));
    if (machine.type.role != Role::kLikeIterator) return {};
    std::array<uintptr_t, kMaxIteratorWords> copy;
    const auto fields = std::span(copy).first(std::min(machine.type.size / kWord, copy.size()));
    if (!memory_.Read(machine.address, fields.data(), fields.size_bytes())) return {};
    const auto back = std::ranges::find(fields, box.address);
    if (fields.end() - back < 3 || ObjectAt(back[1]).type.role != Role::kWrapper) return {};
    return ObjectAt(back[2]);
  }

  Object ObjectAt(uintptr_t address) const {
    Object object{address};
    if (MayBePointer(address) && memory_.Read(address, object.start.data(), sizeof(object.start)) &&
        MayBePointer(object.start[0])) {
      object.type = g_await_capture.types.Of(memory_, object.start[0]);
    }
    return object;
  }

  uintptr_t WordAt(uintptr_t address) const {
    uintptr_t word = 0;
    return memory_.Read(address, &word, kWord) ? word : 0;
  }

  KernelRoute memory_;
  std::span<const uintptr_t> registers_;
  uintptr_t stack_start_;
  std::span<const uintptr_t> stack_;
  std::span<uintptr_t> out_;
  size_t used_ = 0;
  int links_ = 0;
  size_t batched_ = 0;
  std::array<uintptr_t, kBatch> batch_;
};

// `search` fills the span that it is given, and says how far.
template <typename Search>
size_t UnlessObjectsMove(std::span<uintptr_t> words, size_t used, Search search) {
  if (!g_await_capture.on.load() || words.size() - used <= kMaxAwaitWords) return used;
  const uint32_t suspensions = g_await_capture.suspensions.load();
  const size_t filled = suspensions % 2 == 0 ? search(words.subspan(used, kMaxAwaitWords)) : 0;
  // The search's reads must not be overtaken by the second look.
  std::atomic_thread_fence(std::memory_order_acquire);
  if (suspensions % 2 != 0 || g_await_capture.suspensions.load() != suspensions) {
    words[used] = kObjectsMoved;
    return used + 1;
  }
  words[used + filled] = kAwaitSeal + filled;
  return used + filled + 1;
}

}  // namespace

size_t CaptureAwaiters(KernelRoute memory, const ucontext_t& context, std::span<uintptr_t> words,
                       size_t used) {
  // An event in a callback can be too frequent for the search.
  if (!IsFromSignal(context.uc_mcontext)) return used;
  return UnlessObjectsMove(words, used, [&](std::span<uintptr_t> out) {
    const auto registers = unwind::Registers::FromSignal(context.uc_mcontext);
    const uintptr_t start = registers.frame().sp & ~(kWord - 1);
    const uintptr_t end = ReadableStackEnd(static_cast<uint32_t>(syscall(SYS_gettid)), start);
    const std::span stack(reinterpret_cast<const uintptr_t*>(start),
                          std::min((end - start) / kWord, kMaxStackWords));
    return BoxSearch(memory, registers.values, start, stack, out).Run();
  });
}

// A call of native code saves every register that may hold an object.
size_t CaptureAwaiters(const BlockedThread& thread, std::span<uintptr_t> words, size_t used) {
  return UnlessObjectsMove(words, used, [&](std::span<uintptr_t> out) -> size_t {
    std::array<uintptr_t, kMaxStackWords> copy;
    const auto stack = std::span(copy).first(std::min(thread.stack_bytes / kWord, copy.size()));
    if (!thread.memory.Read(thread.stack_start, stack.data(), stack.size_bytes())) return 0;
    return BoxSearch(thread.memory, {}, thread.stack_start, stack, out).Run();
  });
}

}  // namespace hotwick::agent::coreclr
