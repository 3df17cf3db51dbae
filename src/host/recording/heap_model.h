#pragma once

// What a recording holds about the heap. docs/format.md has the rules that tie it together.

#include <cstdint>
#include <string>
#include <vector>

namespace hotwick::recording {

// The numbers are stored in files.
enum class Fate : uint8_t {
  kNotFollowed = 0,
  kAlive = 1,  // When it was last looked at.
  kFreed = 2,
  kThinned = 3,  // Alive when it left the sample; those that stayed stand for it from then on.
};

// One sampled object.
struct Allocation {
  uint64_t time_ns = 0;  // Unix.
  uint32_t thread = 0;   // Its index.
  uint32_t stack = 0;    // Its index. The leaf is the type, or the stack is "[dropped]" alone.
  uint64_t size = 0;
  uint64_t weight = 0;  // The allocated bytes that it stands for.
  uint64_t object = 0;  // Its number in its process, if it is followed.
  uint32_t collections_before = 0;

  // The reader fills in the rest, from the records that come later.
  Fate fate = Fate::kNotFollowed;
  uint8_t generation = 0;  // 1 + the one that it died in; 0 if that is not known.
  uint32_t survived = 0;   // It has survived at least this many collections.
  uint64_t end_ns = 0;     // When it was found freed, or was thinned.

  uint32_t labels = 0;  // The index of its thread's, when it was allocated.

  bool operator==(const Allocation&) const = default;
};

// The end of a followed object.
struct ObjectEnd {
  uint64_t object = 0;
  Fate fate = Fate::kFreed;  // Or kThinned.
  uint8_t generation = 0;
  uint32_t survived = 0;
};

struct ObjectEnds {
  uint32_t process = 0;  // Its index.
  uint64_t time_ns = 0;  // When they were noticed.
  std::vector<ObjectEnd> ends;
};

// A look at all followed objects of a process, up to `last_object`.
struct Sweep {
  uint32_t process = 0;  // Its index.
  uint64_t time_ns = 0;
  uint64_t last_object = 0;
  // From now on, a followed object stands for the larger of this and its weight in live bytes.
  uint64_t least_weight = 0;
  uint64_t heap_bytes = 0;   // In use, as the runtime counts them; 0 if that is not known.
  uint32_t collections = 0;  // Those that had finished.

  bool operator==(const Sweep&) const = default;
};

// Exact figures for one collection, from --gc-detail.
struct Collection {
  uint32_t process = 0;
  uint64_t time_ns = 0;
  uint64_t duration_ns = 0;
  uint64_t survived_bytes = 0;  // In the generations that were collected.
  uint64_t moved_bytes = 0;     // Of those.
  uint32_t generation = 0;      // The oldest that was collected.

  bool operator==(const Collection&) const = default;
};

// The objects of one type that a strong path reaches.
struct TypeCount {
  std::string type;
  uint64_t objects = 0;
  uint64_t bytes = 0;

  bool operator==(const TypeCount&) const = default;
};

struct PathStep {
  // A root, as in "static Alloc.CACHE", or a field, as in "java.util.HashMap.table".
  std::string name;
  // Above 1 for a link of a list or a tree: the most times that one object's path takes it.
  uint64_t repeats = 1;

  bool operator==(const PathStep&) const = default;
};

// The shape that the shortest strong paths to some followed objects share.
struct HeapPath {
  std::vector<PathStep> steps;  // The root first.
  std::vector<uint64_t> objects;

  bool operator==(const HeapPath&) const = default;
};

// One walk of a process's heap, after a full collection. A followed object that is on none of its
// paths is held by nothing strong.
struct HeapWalk {
  uint32_t process = 0;
  uint64_t time_ns = 0;
  uint64_t pause_ns = 0;
  std::string problem;   // Unless it is empty, a clause that says why there is no census or path.
  uint64_t objects = 0;  // Of the whole census.
  uint64_t bytes = 0;
  std::vector<TypeCount> census;  // The largest first; the smallest may be left out.
  std::vector<HeapPath> paths;

  bool operator==(const HeapWalk&) const = default;
};

}  // namespace hotwick::recording
