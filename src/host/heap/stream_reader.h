#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "host/heap/budget.h"
#include "host/heap/chunk_reader.h"
#include "host/heap/graph_builder.h"
#include "host/recording/heap_model.h"

namespace hotwick::heap {

inline constexpr std::string_view kCutShort =
    "it ended, or broke off the walk, before its heap was read; stop recording while it runs";

// Reads what an agent writes for a wire::WalkHeap: any bytes, in pieces of any size.
class StreamReader {
 public:
  // `runtime` is as in wire::Hello.
  StreamReader(std::string_view runtime, std::shared_ptr<MemoryPool> pool);

  void Feed(std::string_view bytes);
  // Ends the stream with a problem, unless it is over.
  void Abandon(std::string_view why);
  // Whether the stream has ended or failed.
  bool over() const { return ended_ || !graph_.ok(); }
  // The agent gave its reason before anything else, so it did not pause the program.
  bool declined() const { return declined_; }

  // Does the search. The process and the time are left to the caller, and so is the pause unless
  // the agent has told it.
  recording::HeapWalk Finish(const std::atomic<bool>& given_up = false);

 private:
  // The bytes of the chunk that starts `bytes`, or of its header if that is not whole.
  size_t NeededFor(std::string_view bytes);
  void OnChunk(std::string_view chunk);

  GraphBuilder graph_;
  std::unique_ptr<ChunkReader> reader_;
  std::string partial_;  // The start of a chunk.
  uint64_t pause_ns_ = 0;
  bool began_ = false;
  bool declined_ = false;
  bool ended_ = false;
};

}  // namespace hotwick::heap
