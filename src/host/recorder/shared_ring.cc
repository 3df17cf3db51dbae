#include "host/recorder/shared_ring.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/pages.h"
#include "host/os/unix_socket.h"
#include "wire/give_way.h"

namespace hotwick::recorder {

Result<std::unique_ptr<SharedRing>> SharedRing::Share(int socket, std::string_view message,
                                                      bool of_daemon) {
  const os::Fd fd(memfd_create(of_daemon ? wire::kYieldingRingName : "hotwick-ring",
                               MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!fd || ftruncate(fd.get(), wire::kSharedBytes) != 0 ||
      fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return FailErrno("cannot make shared memory");
  }
  void* memory = mmap(nullptr, wire::kSharedBytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
  if (memory == MAP_FAILED) return FailErrno("cannot map shared memory");
  base::PopulatePages(memory, wire::kSharedBytes);
  auto ring = std::make_unique<SharedRing>(memory);
  if (const Status sent = os::Send(socket, message, fd.get()); !sent) return sent.error();
  return ring;
}

SharedRing::~SharedRing() { munmap(memory_, wire::kSharedBytes); }

}  // namespace hotwick::recorder
