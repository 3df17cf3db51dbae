#pragma once

// From the names in a trace to those that the agent gives the same code. A trace lacks the names of
// type parameters, and all of a generic method's own arguments.

#include <string>
#include <string_view>

#include "host/recording/model.h"

namespace hotwick::imports::nettrace {

// Cut to the length of the agent's longest name.
std::string ToUtf8(std::string_view utf16);

// "Box<int>.Inner<T>[]" for "Box`1+Inner`1[System.Int32,System.__Canon][]".
std::string SpellType(std::string_view type);

recording::Frame FrameOfMethod(std::string_view type, std::string_view method);

// Of native code, or of a method as perf maps have it: "void [App] Cart::Add(int32)[Optimized]".
recording::Frame FrameOfSymbol(std::string_view symbol);

}  // namespace hotwick::imports::nettrace
