#pragma once

// From the names in metadata to the names in C# source.

#include <string_view>

#include "base/text.h"
#include "wire/records.h"

namespace hotwick::wire::dotnet {

using Name = base::Text<kMaxNameBytes>;

// Stops at a NUL. Half a surrogate pair becomes U+FFFD.
void AppendUtf16(std::u16string_view text, Name& out);

// "int" for "System.Int32"; empty for a type that has no keyword.
std::string_view KeywordFor(std::string_view type);

// Whether the compiler made this class only to hold lambdas and what they capture.
bool IsClosureClass(std::string_view type);

// Appends a type's or a method's own name, without its count of type parameters, and with what the
// compiler made named after its source: "Main.lambda_1" for "<Main>b__0_1".
void AppendSourceName(std::string_view name, Name& out);

// Appends a type that reflection has spelled: "A.Box<int[]>" for "A+Box`1[System.Int32[]]".
void AppendSourceType(std::string_view type, Name& out);

// Appends a field's name, or that of the property, variable or `this` that the compiler made it
// for.
void AppendSourceFieldName(std::string_view name, Name& out);

// Appends a type's full name, with "closure" for a class that holds captured variables.
void AppendWithPlainClosure(std::string_view type, Name& out);

}  // namespace hotwick::wire::dotnet
