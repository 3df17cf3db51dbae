#pragma once

// Puts what users type into a plan. Each error is one of usage.

#include <string>
#include <string_view>
#include <vector>

#include "host/os/result.h"
#include "wire/probe_plan.h"

namespace hotwick::probe {

// Takes the spellings of stack traces and documentation too: "Cart::total", "Cart#total(int)",
// "com/shop/Cart.total", "Box`1.Work", "Outer+Inner.Work" and "Box<T>.Work".
std::string ToPattern(std::string_view name);

Status SetMethods(const std::vector<std::string>& names, wire::ProbePlan& plan);
Status SetField(std::string_view name, wire::ProbePlan& plan);
// "FILE:LINE".
Status SetPlace(std::string_view place, wire::ProbePlan& plan);

// "void", "null", "true", a number, or else a string, which may have quotes.
Result<wire::Literal> ParseLiteral(std::string_view text);

}  // namespace hotwick::probe
