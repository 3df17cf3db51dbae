#pragma once

#include <algorithm>
#include <functional>

namespace hotwick::base {

// As std::ranges::sort, but slower, and in a third of the code. It is for what runs seldom.
template <typename Range, typename Before = std::ranges::less, typename Key = std::identity>
void HeapSort(Range&& range, Before before = {}, Key key = {}) {
  std::ranges::make_heap(range, before, key);
  std::ranges::sort_heap(range, before, key);
}

}  // namespace hotwick::base
