#pragma once

#include "host/attach/target.h"
#include "host/os/file.h"
#include "host/os/result.h"

namespace hotwick::attach {

// A connection to the JVM's attach listener, which is started if need be. A JVM takes the signal
// for that as a request for a thread dump unless all is right, so it is sent once at most.
Result<os::Fd> ConnectToHotSpot(const Target& target);

// Why the above would not work now, as far as files tell. It connects to nothing.
Status CheckHotSpotListener(const Target& target);

}  // namespace hotwick::attach
