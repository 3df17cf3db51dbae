#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

namespace hotwick::unwind {

// Memory by address. Any read can fail, and none can fault.
class Memory {
 public:
  // All or nothing.
  virtual bool Read(uintptr_t address, void* out, size_t size) const = 0;

  template <typename T = uintptr_t>
  std::optional<T> Load(uintptr_t address) const {
    T value;
    if (!Read(address, &value, sizeof(value))) return std::nullopt;
    return value;
  }

 protected:
  ~Memory() = default;
};

// Bytes that stand for the addresses from `start` on: a copy of a stack, or a test's array.
class MemoryCopy final : public Memory {
 public:
  // Hears of each read that succeeds, and may change what it gives.
  class Watcher {
   public:
    virtual void OnRead(uintptr_t address, std::span<std::byte> bytes) = 0;

   protected:
    ~Watcher() = default;
  };

  MemoryCopy(uintptr_t start, std::span<const std::byte> bytes) : start_(start), bytes_(bytes) {}

  void SetWatcher(Watcher* watcher) { watcher_ = watcher; }

  bool Read(uintptr_t address, void* out, size_t size) const override {
    const uintptr_t offset = address - start_;
    if (offset >= bytes_.size() || size > bytes_.size() - offset) return false;
    std::memcpy(out, bytes_.data() + offset, size);
    if (watcher_ != nullptr) [[unlikely]]
      watcher_->OnRead(address, {static_cast<std::byte*>(out), size});
    return true;
  }

  uintptr_t start() const { return start_; }
  uintptr_t end() const { return start_ + bytes_.size(); }

 private:
  uintptr_t start_;
  std::span<const std::byte> bytes_;
  Watcher* watcher_ = nullptr;
};

}  // namespace hotwick::unwind
