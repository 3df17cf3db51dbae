#pragma once

#include <cerrno>

#include "host/os/result.h"
#include "host/store/segment_reader.h"
#include "host/store/spool.h"

namespace hotwick::push {

// The fault is this moment's, and not the file's.
inline bool IsPassing(const Error& error) {
  return error.error_number == EMFILE || error.error_number == ENFILE ||
         error.error_number == ENOMEM;
}

//  A parcel that will never be readable leaves the spool.
inline Result<recording::Recording> ReadParcel(const store::Spool::Parcel& parcel,
                                               store::Spool& spool) {
  Result<recording::Recording> segment = store::ReadSegment(parcel.path);
  if (!segment && !IsPassing(segment.error())) spool.Remove(parcel.id, store::Fate::kUnreadable);
  return segment;
}

}  // namespace hotwick::push
