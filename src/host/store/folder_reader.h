#pragma once

#include <string>

#include "host/os/result.h"
#include "host/recording/recording.h"
#include "host/store/query.h"

namespace hotwick::store {

// Joins the segments of a daemon's folder, or of one service's folder in it, into one recording.
// The daemon may be running. It fails if the query finds none, and then tells what there is.
Result<recording::Recording> ReadFolder(const std::string& root, const Query& query);

}  // namespace hotwick::store
