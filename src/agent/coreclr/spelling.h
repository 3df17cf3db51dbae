#pragma once

// The host spells the names of imported traces alike, so the rules are in wire.

#include "wire/dotnet_names.h"

namespace hotwick::agent::coreclr {

using wire::dotnet::AppendSourceFieldName;
using wire::dotnet::AppendSourceName;
using wire::dotnet::AppendSourceType;
using wire::dotnet::AppendUtf16;
using wire::dotnet::AppendWithPlainClosure;
using wire::dotnet::IsClosureClass;
using wire::dotnet::KeywordFor;
using wire::dotnet::Name;

}  // namespace hotwick::agent::coreclr
