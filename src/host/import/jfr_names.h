#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "host/import/builder.h"
#include "host/import/jfr_chunk.h"
#include "host/import/jfr_frame_cache.h"
#include "host/recording/pair_map.h"

namespace hotwick::imports::jfr {

// Makes a chunk's constants into threads, frames and stacks, each when an event first needs it.
class Names {
 public:
  Names(Chunk& chunk, uint32_t process, Builder& builder)
      : chunk_(chunk), process_(process), builder_(builder) {}

  uint32_t Thread(const Record& event, Key key = Key::kThread);
  uint32_t NoThread();
  uint32_t Stack(const Record& event);
  // As in "byte[]" and "java.util.HashMap$Node"; empty if there is none.
  const std::string& ClassName(const Record& event);
  // The frame of the event's class, as a leaf.
  uint32_t TypeFrame(const Record& event);
  std::string MethodName(const Record& event);
  // The stack of that marker alone.
  uint32_t Marker(std::string_view name);

 private:
  struct Class {
    std::string internal;  // As in "java/util/HashMap$Node".
    std::string name;
    uint32_t frame = Constant::kUnread;
  };
  struct Method {
    std::string name;
    std::string library;
    bool native = false;  // Not a method at all, as async-profiler writes them.
  };

  struct Pending {
    FrameCache::Spelling spelling;
    size_t start = 0;
    uint32_t* frame = nullptr;
  };

  Class& FindClass(const Record& record, Key key);
  uint32_t FindMethod(const Record& record);
  uint32_t ReadStack(const Record& stack);
  // Fills `calls_`.
  void ReadFrames(const Type& type, Cursor cursor);
  uint32_t ReadFrame(const Record& frame);

  Chunk& chunk_;
  uint32_t process_;
  Builder& builder_;
  uint32_t no_thread_ = Constant::kUnread;
  uint32_t no_stack_ = Constant::kUnread;
  uint32_t lost_stack_ = Constant::kUnread;
  // The first of each stands for those that are missing.
  std::deque<Class> classes_{Class{}};
  std::vector<Method> methods_{Method{.native = true}};
  recording::PairMap places_;  // From a method, with a line and a form, to an index of `frames_`.
  std::vector<uint32_t> frames_;
  FrameCache cache_;
  std::vector<Pending> pending_;
  const Type* cached_type_ = nullptr;
  std::vector<uint32_t> calls_;  // Of the stack that is being read.
};

}  // namespace hotwick::imports::jfr
