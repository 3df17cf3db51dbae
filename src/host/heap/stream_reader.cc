#include "host/heap/stream_reader.h"

#include <algorithm>
#include <cstring>

#include "host/heap/search.h"

namespace hotwick::heap {
namespace {

constexpr std::string_view kMalformed = "its agent sent a malformed heap; use --no-paths";

template <typename T>
T StartOf(std::string_view bytes) {
  T value{};
  std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

}  // namespace

StreamReader::StreamReader(std::string_view runtime, std::shared_ptr<MemoryPool> pool)
    : graph_(std::move(pool)), reader_(NewChunkReader(runtime, graph_)) {}

void StreamReader::Feed(std::string_view bytes) {
  while (!bytes.empty() && !over()) {
    const size_t needed = NeededFor(partial_.empty() ? bytes : partial_);
    if (over()) return;
    const std::string_view piece = bytes.substr(0, needed - partial_.size());
    bytes.remove_prefix(piece.size());
    if (partial_.empty() && piece.size() == needed) {
      OnChunk(piece);
    } else if (partial_ += piece; partial_.size() == NeededFor(partial_)) {
      OnChunk(partial_);
      partial_.clear();
    }
  }
}

void StreamReader::Abandon(std::string_view why) {
  if (!over()) graph_.Refuse(why);
}

recording::HeapWalk StreamReader::Finish(const std::atomic<bool>& given_up) {
  Abandon(kCutShort);
  if (reader_ == nullptr) graph_.Refuse("hotwick cannot read this runtime's heap; use --no-paths");
  if (graph_.ok()) reader_->Finish();
  reader_.reset();
  recording::HeapWalk walk = Search(graph_, given_up);
  walk.pause_ns = pause_ns_;
  return walk;
}

size_t StreamReader::NeededFor(std::string_view bytes) {
  if (bytes.size() < sizeof(wire::ChunkHeader)) return sizeof(wire::ChunkHeader);
  const size_t size = StartOf<wire::ChunkHeader>(bytes).size;
  if (size > wire::kMaxChunkBytes) graph_.Refuse(kMalformed);
  return sizeof(wire::ChunkHeader) + size;
}

void StreamReader::OnChunk(std::string_view chunk) {
  const wire::ChunkType type = StartOf<wire::ChunkHeader>(chunk).type;
  const std::string_view bytes = chunk.substr(sizeof(wire::ChunkHeader));
  began_ |= type != wire::ChunkType::kProblem;
  if (type == wire::ChunkType::kProblem) {
    declined_ = !began_;
    graph_.Refuse(bytes);
  } else if (type != wire::ChunkType::kEnd && type != wire::ChunkType::kPause) {
    if (reader_ != nullptr) reader_->Read(type, bytes);
  } else if (bytes.size() < sizeof(wire::WalkEnd)) {
    graph_.Refuse(kMalformed);
  } else {
    pause_ns_ = StartOf<wire::WalkEnd>(bytes).pause_ns;
    ended_ = type == wire::ChunkType::kEnd;
  }
}

}  // namespace hotwick::heap
