#pragma once

#include <string>

#include "host/os/result.h"

namespace hotwick::os {

// Follows the links at the end of the path of an output, also to a file that does not exist yet.
// It fails at anything that another user has put in a shared folder such as /tmp: a link of theirs
// would aim our write, and a file or a FIFO would let them read it. The kernel has the same rule
// only where fs.protected_symlinks, protected_regular and protected_fifos are set.
//
// They can plant one a moment later, so open what is not known to exist only with O_EXCL.
struct Followed {
  std::string path;
  bool exists = false;
};
Result<Followed> FollowUnlessPlanted(const std::string& path);

}  // namespace hotwick::os
