#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

namespace hotscope {

/// A vector whose copies share their items until one is changed: the threads of a pool have the same frames.
template <class T>
class SharedList {
 public:
  using value_type = T;

  SharedList() = default;
  // NOLINTBEGIN(google-explicit-constructor): it stands in for a vector.
  SharedList(std::vector<T> items) : items_(std::make_shared<std::vector<T>>(std::move(items))) {}
  SharedList(std::initializer_list<T> items) : SharedList(std::vector<T>(items)) {}
  operator const std::vector<T>&() const { return items(); }
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] const std::vector<T>& items() const { return items_ ? *items_ : kNone; }
  [[nodiscard]] auto begin() const { return items().begin(); }
  [[nodiscard]] auto end() const { return items().end(); }
  [[nodiscard]] const T* data() const { return items().data(); }
  [[nodiscard]] std::size_t size() const { return items().size(); }
  [[nodiscard]] bool empty() const { return items().empty(); }
  [[nodiscard]] const T& front() const { return items().front(); }
  [[nodiscard]] const T& back() const { return items().back(); }
  const T& operator[](std::size_t index) const { return items()[index]; }

  std::vector<T>& edit() {
    if (items_.use_count() != 1) *this = SharedList(items());
    return *items_;
  }

 private:
  static inline const std::vector<T> kNone;
  std::shared_ptr<std::vector<T>> items_;
};

}  // namespace hotscope
