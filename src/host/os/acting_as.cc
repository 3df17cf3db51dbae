#include "host/os/acting_as.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace hotwick::os {

// The raw calls change this thread alone.
ActingAs::ActingAs(const TaskStatus& process)
    : gid_(getegid()),
      dumpable_(prctl(PR_GET_DUMPABLE)),
      switched_(geteuid() == 0 && (process.uid != 0 || process.gid != gid_)) {
  if (!switched_) return;
  syscall(SYS_setresgid, -1, process.gid, -1);
  syscall(SYS_setresuid, -1, process.uid, -1);
}

ActingAs::~ActingAs() {
  if (!switched_) return;
  syscall(SYS_setresuid, -1, 0, -1);
  syscall(SYS_setresgid, -1, gid_, -1);
  prctl(PR_SET_DUMPABLE, dumpable_);
}

}  // namespace hotwick::os
