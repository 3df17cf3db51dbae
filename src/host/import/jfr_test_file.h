#pragma once

// Builds JFR files byte by byte, for the tests and the fuzzer.

#include <cstdint>
#include <initializer_list>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace hotwick::imports::jfr::testing {

inline constexpr uint64_t kStartNs = 1'700'000'000'000'000'000;
inline constexpr uint64_t kStartTicks = 1000;  // A tick is a microsecond.

inline std::string Numbers(std::initializer_list<uint64_t> values) {
  std::string bytes;
  for (uint64_t value : values) {
    for (int count = 0; count < 8 && value >= 0x80; ++count, value >>= 7) {
      bytes += static_cast<char>(value | 0x80);
    }
    bytes += static_cast<char>(value);
  }
  return bytes;
}

inline std::string Text(std::string_view text) { return Numbers({3, text.size()}).append(text); }

// With its size padded to five bytes, as writers do that fill it in later.
inline std::string Sized(const std::string& content) {
  std::string bytes;
  for (int shift = 0; shift < 35; shift += 7) {
    bytes += static_cast<char>(((content.size() + 5) >> shift & 0x7f) | (shift < 28 ? 0x80 : 0));
  }
  return bytes + content;
}

// A type a line: its name, then "field=type", with "*" for a constant and "[" for an array. These
// are async-profiler's layouts, without the fields that no test needs.
inline constexpr std::string_view kSchema = R"(long
boolean
java.lang.String
java.lang.Thread osName=java.lang.String osThreadId=long javaName=java.lang.String
Symbol string=java.lang.String
java.lang.Class name=*Symbol
jdk.types.Method type=*java.lang.Class name=*Symbol descriptor=*Symbol
Frame method=*jdk.types.Method lineNumber=long bytecodeIndex=long type=*Symbol
jdk.types.StackTrace truncated=boolean frames=[Frame
jdk.ExecutionSample startTime=long sampledThread=*java.lang.Thread stackTrace=*jdk.types.StackTrace state=*Symbol
profiler.WallClockSample startTime=long sampledThread=*java.lang.Thread stackTrace=*jdk.types.StackTrace state=*Symbol samples=long
jdk.NativeMethodSample startTime=long sampledThread=*java.lang.Thread stackTrace=*jdk.types.StackTrace
jdk.ObjectAllocationInNewTLAB startTime=long eventThread=*java.lang.Thread stackTrace=*jdk.types.StackTrace objectClass=*java.lang.Class allocationSize=long tlabSize=long
jdk.ThreadPark startTime=long duration=long eventThread=*java.lang.Thread stackTrace=*jdk.types.StackTrace parkedClass=*java.lang.Class
jdk.JavaExceptionThrow startTime=long message=java.lang.String thrownClass=*java.lang.Class
jdk.GarbageCollection startTime=long duration=long name=*Symbol
jdk.ActiveSetting id=long name=java.lang.String value=java.lang.String
jdk.ActiveRecording
jdk.DataLoss amount=long
profiler.Malloc startTime=long stackTrace=*jdk.types.StackTrace
Loop again=Loop
Empty
Void many=[Empty)";

// Events come first and constants last, as async-profiler has them.
class TestChunk {
 public:
  struct Frame {
    std::string owner;
    std::string name;
    std::string type = "JIT compiled";
    uint64_t line = 0;
  };

  TestChunk() {
    std::istringstream lines{std::string(kSchema)};
    for (std::string line; std::getline(lines, line);) {
      ids_.emplace(line.substr(0, line.find(' ')), ids_.size() + 2);
      types_.push_back(line);
    }
  }

  uint64_t Constant(const std::string& type, const std::string& value) {
    const auto [entry, added] = keys_.try_emplace(type + value, kFirstKey + keys_.size());
    if (added) pools_ += Numbers({ids_.at(type), 1, entry->second}) + value;
    return entry->second;
  }
  uint64_t Symbol(std::string_view text) { return Constant("Symbol", Text(text)); }
  uint64_t Class(std::string_view name) {
    return Constant("java.lang.Class", Numbers({Symbol(name)}));
  }
  uint64_t Thread(std::string_view name, uint64_t tid) {
    return Constant("java.lang.Thread", Text(name) + Numbers({tid, 0}));
  }
  // The leaf first. What is not of Java is marked as async-profiler does.
  uint64_t Stack(const std::vector<Frame>& frames) {
    std::string bytes = Numbers({0, frames.size()});
    for (const auto& [owner, name, type, line] : frames) {
      const bool java = type != "Native" && type != "C++" && type != "Kernel";
      const uint64_t method = Constant(
          "jdk.types.Method", Numbers({Class(owner), Symbol(name), Symbol(java ? "()V" : "()L;")}));
      bytes += Numbers({method, line, 0, Symbol(type)});
    }
    return Constant("jdk.types.StackTrace", bytes);
  }

  void Event(const std::string& type, const std::string& values) {
    events_ += Sized(Numbers({ids_.at(type)}) + values);
  }
  void Set(const std::string& type, std::string_view name, std::string_view value) {
    Event("jdk.ActiveSetting", Numbers({ids_.at(type)}) + Text(name) + Text(value));
  }
  void Sample(uint64_t stack, std::string_view state = "STATE_DEFAULT") {
    Event("jdk.ExecutionSample",
          Numbers({kStartTicks + 5, Thread("main", 7), stack, Symbol(state)}));
  }

  std::string Bytes() const {
    const std::string metadata = Metadata();
    const std::string checkpoint = Sized(Numbers({1, 0, 0, 0, 1, keys_.size()}) + pools_);
    const size_t before = 68 + metadata.size() + events_.size();
    std::string bytes("FLR\0\0\2\0\0", 8);
    for (const uint64_t number : {before + checkpoint.size(), before, size_t{68}, kStartNs,
                                  uint64_t{1'000'000'000}, kStartTicks, uint64_t{1'000'000}}) {
      for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
    }
    return bytes + std::string("\0\0\0\1", 4) + metadata + events_ + checkpoint;
  }

 private:
  static constexpr uint64_t kFirstKey = 100;

  std::string Metadata() const {
    std::map<std::string, size_t> indexes;
    std::string texts;
    const auto refer = [&](const std::vector<std::string>& words) {
      std::string bytes;
      for (const std::string& word : words) {
        const auto [entry, added] = indexes.try_emplace(word, indexes.size());
        if (added) texts += Text(word);
        bytes += Numbers({entry->second});
      }
      return bytes;
    };
    const auto element = [&](const std::string& name, const std::vector<std::string>& attributes,
                             size_t children) {
      const std::string start = refer({name}) + Numbers({attributes.size() / 2});
      return start + refer(attributes) + Numbers({children});
    };
    std::string tree = element("root", {}, types_.size());
    for (const std::string& line : types_) {
      std::istringstream words(line);
      std::string name;
      words >> name;
      std::string fields;
      size_t count = 0;
      for (std::string word; words >> word; ++count) {
        const size_t mark = word.find('=') + 1;
        std::vector<std::string> attributes = {
            "name", word.substr(0, mark - 1), "class",
            std::to_string(ids_.at(word.substr(word.find_first_not_of("*[", mark))))};
        if (word[mark] == '*') attributes.insert(attributes.end(), {"constantPool", "true"});
        if (word[mark] == '[') attributes.insert(attributes.end(), {"dimension", "1"});
        fields += element("field", attributes, 0);
      }
      tree += element("class", {"name", name, "id", std::to_string(ids_.at(name))}, count) + fields;
    }
    return Sized(Numbers({0, 0, 0, 1, indexes.size()}) + texts + tree);
  }

  std::map<std::string, uint64_t> ids_;
  std::vector<std::string> types_;
  std::map<std::string, uint64_t> keys_;  // By type and value.
  std::string pools_;
  std::string events_;
};

// Some of each kind of event, as `asprof -e cpu --wall 30ms --alloc 1k --lock 1` writes them.
inline TestChunk AsyncProfilerChunk() {
  TestChunk chunk;
  chunk.Set("jdk.ActiveRecording", "version", "4.0");
  chunk.Set("jdk.ActiveRecording", "event", "cpu");
  chunk.Set("jdk.ExecutionSample", "interval", "0");
  chunk.Set("jdk.ExecutionSample", "wall", "30000000");
  chunk.Set("jdk.ObjectAllocationInNewTLAB", "alloc", "1024");
  const uint64_t thread = chunk.Thread("main", 7);
  const uint64_t stack = chunk.Stack({{"shop/Cart", "total", "Inlined", 42}, {"shop/App", "main"}});
  chunk.Sample(stack);
  chunk.Event("profiler.WallClockSample",
              Numbers({kStartTicks, thread, stack, chunk.Symbol("STATE_SLEEPING"), 4}));
  chunk.Event("jdk.ObjectAllocationInNewTLAB",
              Numbers({kStartTicks, thread, stack, chunk.Class("[[Ljava/lang/String;"), 24, 1024}));
  for (const char* blocker : {"java/util/concurrent/locks/ReentrantLock$FairSync",
                              "java/util/concurrent/Semaphore$FairSync"}) {
    chunk.Event("jdk.ThreadPark",
                Numbers({kStartTicks - 100, 300, thread, stack, chunk.Class(blocker)}));
  }
  chunk.Event("profiler.Malloc", Numbers({kStartTicks, stack}));
  return chunk;
}

}  // namespace hotwick::imports::jfr::testing
