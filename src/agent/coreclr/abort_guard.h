#pragma once

namespace hotwick::agent::coreclr {

// On its way to abort(), the runtime gives `signal` its default action back. A sample in that
// moment would end the process by that signal instead, with another exit code and no core dump. So
// the file that holds `runtime_code` gets a sigaction that skips this one request. The runtime
// also gives up its handlers of fatal signals then, and before it lets a fault end the process,
// which is how a crash is heard of, and how the AbortListener hears of the end.
void KeepSignalThroughAbort(int signal, const void* runtime_code);

}  // namespace hotwick::agent::coreclr
