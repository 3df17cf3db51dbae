#pragma once

// How the samples of two recordings differ. Shares are compared, so their lengths and intervals
// need not be equal.

#include <cstdint>
#include <string>
#include <vector>

#include "host/recording/recording.h"

namespace hotwick::analysis {

// Of a share, from 0 to 1.
struct Shift {
  double before = 0;
  double after = 0;
  double noise = 0;  // The change that chance could explain.

  double change() const { return after - before; }
  bool real() const { return change() > noise || -change() > noise; }
};

struct MethodShift {
  std::string name;
  recording::FrameKind kind = recording::FrameKind::kManaged;
  Shift self;
  Shift total;

  // The larger of the changes that are real; 0 if neither is.
  double RealChange() const;
  double RealRise() const;
};

// A node of the two recordings' merged call tree.
struct PathShift {
  uint32_t parent = recording::kNoStack;  // It comes earlier.
  uint32_t method = 0;
  Shift total;
};

struct Diff {
  struct Side {
    uint64_t weight = 0;
    uint64_t samples = 0;
    double worth = 0;  // How many samples of equal weight would tell as much.
  };

  Side before;
  Side after;
  std::vector<MethodShift> methods;
  std::vector<PathShift> paths;
  double most_noise = 0;  // That of a method with half the samples.
};

// Both must have samples. Between two runs of one program, the chance that sampling makes any
// method's shift real is about 1 in 100, however many methods there are; likewise for the paths.
Diff Compare(const recording::Recording& before, const recording::Recording& after);

// Code without a symbol moves from build to build, so it goes by its file alone.
void ForgetOffsets(recording::Recording& recording);

// A .nettrace names generic code less fully than the agent does. So if just one of the two is a
// trace, both lose their type arguments: "List<int>.Add" becomes "List.Add".
void AlignGenericNames(recording::Recording& before, recording::Recording& after);

}  // namespace hotwick::analysis
