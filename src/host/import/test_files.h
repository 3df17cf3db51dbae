#pragma once

// Writes small files of the formats that are imported, for tests and as the fuzzers' seeds.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "host/recording/fields.h"

namespace hotwick::imports::test {

template <typename... Plain>
std::string Packed(Plain... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof(values)) + ...);
}

inline std::string Varints(std::initializer_list<uint64_t> numbers) {
  std::string bytes;
  for (const uint64_t number : numbers) recording::PushVarint(bytes, number);
  return bytes;
}

inline std::string Counted(const std::string& text) { return Varints({text.size()}) + text; }
inline std::string Counted16(const std::string& text) {
  return Packed(static_cast<uint16_t>(text.size())) + text;
}
inline std::string Utf16(std::string_view ascii) {
  std::string bytes;
  for (const char letter : ascii) bytes += Packed(static_cast<char16_t>(letter));
  return bytes + Packed(char16_t{0});
}

// Of version 4 or 6, with rows that are not compressed. Its clock ticks in microseconds, and each
// event has blocks of its own.
class Trace {
 public:
  static constexpr uint32_t kPid = 100;
  static constexpr uint64_t kStartNs = 1'767'225'600'000'000'000;

  struct Event {
    std::string provider;
    uint32_t id = 0;
    uint64_t time_us = 0;
    std::string payload;
    std::string stack;
    uint32_t tid = kPid;
    uint32_t dropped_before = 0;
    uint32_t pid = kPid;  // Only in version 6, as is the name.
    std::string name;
  };

  explicit Trace(bool is_6) : is_6_(is_6) {
    const std::string clock = Packed<uint16_t, uint16_t, uint16_t, uint16_t>(2026, 1, 4, 1) +
                              Packed(uint64_t{0}, uint64_t{0}, uint64_t{1'000'000}, 8);
    if (is_6) {
      bytes_ += Packed(0, 6, 0);
      Block(1, "", clock + Packed(0));
    } else {
      bytes_ += Packed(20) + "!FastSerialization.1\5\5\1" + Packed(4, 4, 5) + "Trace\6" + clock +
                Packed(kPid, 2, 1'000'000) + "\6";
    }
  }

  // Returns the offset of its payload.
  size_t Add(const Event& event) {
    if (is_6_) {
      Block(3, "",
            Counted16("") + Counted16(Varints({1}) + Counted(event.provider) + Varints({event.id}) +
                                      Counted(event.name) + Packed(0)));
      Block(6, "", Counted16(Varints({event.tid, 2, event.pid, 3, event.tid})));
    } else {
      Block(3, "MetadataBlock",
            Row(0, {.payload = Packed(1) + Utf16(event.provider) + Packed(event.id)}));
    }
    Block(5, "StackBlock", Packed(1, 1, static_cast<uint32_t>(event.stack.size())) + event.stack);
    sequence_ += event.dropped_before + 1;
    Block(2, "EventBlock", Row(1, event));
    return bytes_.rfind(event.payload);
  }

  void AddSequencePoint(uint32_t dropped) {
    sequence_ += dropped;
    Block(4, "SPBlock",
          Packed(uint64_t{0}) + (is_6_ ? Packed(0, 1) + Varints({kWriter, sequence_})
                                       : Packed(1, kWriter, sequence_)));
  }

  std::string bytes() const { return bytes_ + (is_6_ ? Packed(0) : "\1"); }

 private:
  static constexpr uint64_t kWriter = 7;

  std::string Row(uint32_t type, const Event& event) const {
    std::string row =
        Packed(uint16_t{20}, uint16_t{0}, event.time_us, event.time_us) +
        Packed(0, type, sequence_, uint64_t{event.tid}, kWriter, 0, 1, event.time_us) +
        std::string(is_6_ ? 4 : 32, '\0') + Packed(static_cast<uint32_t>(event.payload.size())) +
        event.payload;
    if (!is_6_) row.append(-row.size() % 4, '\0');
    return row;
  }

  void Block(uint32_t kind, const std::string& type, const std::string& content) {
    const auto size = static_cast<uint32_t>(content.size());
    if (is_6_) {
      bytes_ += Packed(kind << 24 | size) + content;
      return;
    }
    bytes_ +=
        "\5\5\1" + Packed(2, 2, static_cast<uint32_t>(type.size())) + type + "\6" + Packed(size);
    bytes_.append(-bytes_.size() % 4, '\0');
    bytes_ += content + "\6";
  }

  bool is_6_;
  std::string bytes_ = "Nettrace";
  uint32_t sequence_ = 0;
};

inline constexpr const char* kRuntime = "Microsoft-Windows-DotNETRuntime";
inline constexpr const char* kRundown = "Microsoft-Windows-DotNETRuntimeRundown";

// Of 0x100 bytes, compiled in the process.
inline std::string MethodAt(uint64_t start, std::string_view type, std::string_view name) {
  return Packed(uint64_t{0}, uint64_t{0}, start, 0x100, 0, 8) + Utf16(type) + Utf16(name);
}

inline Trace::Event ThreadSample(uint64_t time_us, uint64_t address, bool managed = true) {
  return {"Microsoft-DotNETCore-SampleProfiler", 0, time_us, Packed(managed ? 2 : 1),
          Packed(address)};
}

// As `dotnet-trace collect-linux` writes them: a sample of weight 3, from the kernel to a method.
inline void AddKernelSample(Trace& trace, uint32_t pid) {
  constexpr uint64_t kKernel = 0xffffffff81000000;
  const auto add = [&](uint32_t id, const std::string& payload) {
    trace.Add({.provider = "Universal.System", .id = id, .payload = payload, .tid = 0, .pid = pid});
  };
  add(0, Varints({1}) + Counted16("shop"));
  add(3, Varints({1, 0x5000, 0x5fff, 0x2000}) + Counted16("/lib/libz.so"));
  add(4, Varints({1, 1, 0x1000, 0x10ff}) +
             Counted16("instance void [Shop] Cart`1[System.Int32]::Add(!0)[OptimizedTier1]"));
  add(4, Varints({2, 1, kKernel, kKernel + 0xff}) + Counted16("vfs_read"));
  trace.Add({"Universal.Events", 9, 10, Varints({3}),
             Packed(kKernel, uint64_t{0x5011}, uint64_t{0x1100}), pid + 1, 0, pid, "cpu"});
}

inline std::string Message(uint32_t tag, const std::string& bytes) {
  std::string field;
  recording::PutElement(field, tag, bytes);
  return field;
}

// Fields from 1 on.
inline std::string Numbers(std::initializer_list<uint64_t> numbers) {
  std::string fields;
  uint32_t tag = 0;
  for (const uint64_t number : numbers) recording::PutNumber(fields, ++tag, number);
  return fields;
}

// Has one sample type, and no sample. At location 1, "a.inner" is inlined in "a.outer"; location 2
// has no symbol.
inline std::string ProfileOf(const std::string& type, const std::string& unit) {
  std::string bytes =
      Message(1, Numbers({1, 2})) + Message(3, Numbers({1, 0x5000, 0x6000, 0x2000, 3})) +
      Message(4,
              Numbers({1, 1, 0x5010}) + Message(4, Numbers({1, 7})) + Message(4, Numbers({2, 9}))) +
      Message(4, Numbers({2, 1, 0x5020})) + Message(5, Numbers({1, 4})) +
      Message(5, Numbers({2, 5}));
  for (const std::string& text : std::initializer_list<std::string>{
           "", type, unit, "/lib/libz.so", "a.inner", "a.outer", "thread id", "42"}) {
    bytes += Message(6, text);
  }
  return bytes;
}

inline std::string ProfileSample(const std::string& locations, uint64_t value) {
  return Message(2, Message(1, locations) + Varints({2 << 3, value}) + Message(3, Numbers({6, 7})));
}

}  // namespace hotwick::imports::test
