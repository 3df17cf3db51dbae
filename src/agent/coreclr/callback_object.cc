#include "agent/coreclr/callback_object.h"

#include <algorithm>

namespace hotwick::agent::coreclr {
namespace {

constexpr Guid kUnknown = Guid::Of(0, 0, 0, 0xc000'000000000046);
constexpr Guid kClassFactory = Guid::Of(1, 0, 0, 0xc000'000000000046);
// ICorProfilerCallback and its versions 2 to 11, each of which extends the one before.
constexpr std::array kCallbackInterfaces = {
    Guid::Of(0x176fbed1, 0xa55c, 0x4796, 0x98ca'a9da0ef883e7),
    Guid::Of(0x8a8cc829, 0xccf2, 0x49fe, 0xbbae'0f022228071a),
    Guid::Of(0x4fd2ed52, 0x7731, 0x4b8d, 0x9469'03d2cc3086c5),
    Guid::Of(0x7b63b2e3, 0x107d, 0x4d48, 0xb2f6'f61e229470d2),
    Guid::Of(0x8dfba405, 0x8c9f, 0x45f8, 0xbffa'83b14cef78b5),
    Guid::Of(0xfc13df4b, 0x4448, 0x4f4f, 0x950c'ba8d19d00c36),
    Guid::Of(0xf76a2dba, 0x1d52, 0x4539, 0x866c'2aa518f9efc3),
    Guid::Of(0x5bed9b15, 0xc079, 0x4d47, 0xbfe2'215a140c07e0),
    Guid::Of(0x27583ec3, 0xc8f5, 0x482f, 0x8052'194b8ce4705a),
    Guid::Of(0xcec5b60e, 0xc69c, 0x495f, 0x87f6'84d28ee16ffb),
    Guid::Of(0x42350846, 0xaaed, 0x47f7, 0xb128'fd0c98881cde),
};

constexpr size_t kQueryInterfaceSlot = 0;
constexpr size_t kCreateInstanceSlot = 3;

// Stands for every other method: the caller removes the arguments, and the objects live for good.
Hresult Ignore() { return kOk; }

Hresult Offer(ComObject* object, bool offered, const Guid* wanted, ComObject** out) {
  *out = offered || *wanted == kUnknown ? object : nullptr;
  return *out != nullptr ? kOk : kNoInterface;
}

Hresult QueryCallbacks(ComObject* self, const Guid* wanted, ComObject** out) {
  return Offer(self, std::ranges::count(kCallbackInterfaces, *wanted) != 0, wanted, out);
}

Hresult QueryFactory(ComObject* self, const Guid* wanted, ComObject** out) {
  return Offer(self, *wanted == kClassFactory, wanted, out);
}

}  // namespace

void CallbackObject::Reset() {
  const auto create = [](Factory* self, ComObject* /*outer*/, const Guid* wanted, ComObject** out) {
    return QueryCallbacks(self->product, wanted, out);
  };
  factory_methods_.fill(Erased(Ignore));
  factory_methods_[kQueryInterfaceSlot] = Erased(QueryFactory);
  factory_methods_[kCreateInstanceSlot] = Erased(+create);
  factory_ = {{factory_methods_.data()}, &object_};

  methods_.fill(Erased(Ignore));
  methods_[kQueryInterfaceSlot] = Erased(QueryCallbacks);
  object_ = {methods_.data()};
}

Hresult CallbackObject::GetFactory(const Guid* wanted, ComObject** out) {
  return QueryFactory(&factory_.object, wanted, out);
}

}  // namespace hotwick::agent::coreclr
