#pragma once

// A probed frame whose values are given as JSON. An object's "$type" is its class.

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>

#include "agent/probe/inspector.h"

namespace hotwick::probe {

class TestFrame final : public agent::ProbedFrame, agent::Inspector {
 public:
  using Json = nlohmann::ordered_json;

  // The members are the locals, but for "args", "this", "result" and "exception".
  explicit TestFrame(std::string_view json) : root_(Json::parse(json)) {}

  size_t reads() const { return reads_; }

  agent::Inspector& inspector() override { return *this; }
  size_t ArgumentCount() override { return root_.contains("args") ? root_["args"].size() : 0; }
  agent::Value Argument(size_t index) override { return ValueOf(root_["args"][index]); }
  agent::Value This() override { return Local("this"); }
  agent::Value Result() override { return Local("result"); }
  agent::Value Exception() override { return Local("exception"); }
  agent::Value Local(std::string_view name) override {
    const auto found = root_.find(std::string(name));
    return found == root_.end() ? agent::Value() : ValueOf(*found);
  }

 private:
  using Kind = agent::Value::Kind;

  static agent::Value ValueOf(const Json& json) {
    if (json.is_null()) return agent::Value::Null();
    if (json.is_boolean()) return agent::Value::Bool(json.get<bool>());
    if (json.is_number_float()) return agent::Value::Double(json.get<double>());
    if (json.is_number_unsigned() && json.get<int64_t>() < 0) {
      return agent::Value::Unsigned(json.get<uint64_t>());
    }
    if (json.is_number()) return agent::Value::Signed(json.get<int64_t>());
    return {.kind = json.is_string()  ? Kind::kString
                    : json.is_array() ? Kind::kArray
                                      : Kind::kObject,
            .handle = reinterpret_cast<uintptr_t>(&json)};
  }

  static const Json& JsonOf(const agent::Value& value) {
    return *reinterpret_cast<const Json*>(value.handle);
  }
  static const std::string& TextOf(const Json& json) { return json.get_ref<const std::string&>(); }
  static Json::const_iterator FieldOf(const agent::Value& object, size_t index) {
    return std::next(JsonOf(object).begin(), static_cast<ptrdiff_t>(index) + 1);
  }

  std::string_view TypeName(const agent::Value& value) override {
    if (value.kind == Kind::kObject) return TextOf(JsonOf(value).at("$type"));
    return value.kind == Kind::kString ? "java.lang.String" : "java.lang.Object[]";
  }
  size_t Length(const agent::Value& value) override {
    return value.kind == Kind::kString ? TextOf(JsonOf(value)).size() : JsonOf(value).size();
  }
  // Its strings are ASCII.
  void ReadString(const agent::Value& string, size_t start, std::span<char16_t> units) override {
    for (char16_t& unit : units) unit = TextOf(JsonOf(string)).at(start++);
  }
  agent::Value Element(const agent::Value& array, size_t index) override {
    ++reads_;
    return ValueOf(JsonOf(array).at(index));
  }
  size_t FieldCount(const agent::Value& object) override { return JsonOf(object).size() - 1; }
  std::string_view FieldName(const agent::Value& object, size_t index) override {
    return FieldOf(object, index).key();
  }
  agent::Value Field(const agent::Value& object, size_t index) override {
    ++reads_;
    return ValueOf(*FieldOf(object, index));
  }

  Json root_;
  size_t reads_ = 0;
};

inline constexpr std::string_view kShopFrame = R"({
  "args": [{"$type": "com.shop.Order", "id": "order-17", "weight": 2.5, "parent": null,
            "items": {"$type": "java.util.ArrayList", "size": 3, "elementData": [5, 6, 7, null]}},
           42],
  "this": {"$type": "Shop.Cart", "_total": 99, "<Owner>k__BackingField": "ann"},
  "result": null,
  "huge": 18446744073709551615,
  "open": true,
  "failure": {"$type": "java.lang.Throwable", "backtrace": [1], "detailMessage": "no stock"},
  "prices": {"$type": "System.Collections.Generic.Dictionary<string, int>",
             "_count": 3, "_freeCount": 1,
             "_entries": [{"$type": "Entry", "next": -1, "key": "tea", "value": 3},
                          {"$type": "Entry", "next": -3, "key": "gone", "value": 0},
                          {"$type": "Entry", "next": 0, "key": "jam", "value": 4}]},
  "stock": {"$type": "java.util.HashMap", "size": 2, "table": [null,
            {"$type": "Node", "key": 1, "value": "one",
             "next": {"$type": "Node", "key": 2, "value": "two", "next": null}}]}
})";

}  // namespace hotwick::probe
