#pragma once

#include <sys/types.h>

#include <functional>

#include "host/os/file.h"
#include "host/os/result.h"
#include "host/recorder/output_file.h"
#include "host/recorder/settings.h"

namespace hotwick::recorder {

// Records the process whose agent has started us, and is at the other end of `socket`. Tells
// whether a signal ended the recording.
Result<bool> RecordForAgent(os::Fd socket, const Settings& settings, OutputFile output,
                            const std::function<void()>& on_sampling);

}  // namespace hotwick::recorder
