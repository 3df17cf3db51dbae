#pragma once

namespace hotwick::agent::coreclr {

// Only what the runtime prints tells FailFast, an unhandled exception and a stack overflow apart,
// without a cost for each exception. So during a session, the output of the file that holds
// `runtime_code` is overheard.
void ListenForLastWords(const void* runtime_code);

}  // namespace hotwick::agent::coreclr
