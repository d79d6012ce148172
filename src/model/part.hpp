#pragma once

#include <memory>
#include <string>
#include <utility>

#include "base/result.hpp"

namespace hotscope {

/// A fact, or the reason why it is missing. One that nobody tried to read has neither. Copies share the value.
template <class T>
class Part {
 public:
  using value_type = T;

  Part() = default;
  // NOLINTBEGIN(google-explicit-constructor): a reader's result is assigned as it is.
  template <std::same_as<T> Value>
  Part(Value value) : value_(std::make_shared<T>(std::move(value))) {}
  template <std::same_as<T> Value>
  Part(Result<Value> result) : Part(result ? Part(std::move(*result)) : missing(std::move(result.error().message))) {}
  // NOLINTEND(google-explicit-constructor)

  static Part missing(std::string reason) {
    Part part;
    part.reason_ = std::make_shared<const std::string>(std::move(reason));
    return part;
  }

  explicit operator bool() const { return value_ != nullptr; }
  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }
  [[nodiscard]] const std::string& reason() const { return reason_ ? *reason_ : kNoReason; }

  /// The value to fill in or change; a missing one starts empty.
  T& edit() {
    if (!value_) *this = T{};
    if (value_.use_count() > 1) *this = T(*value_);
    return *value_;
  }

 private:
  static inline const std::string kNoReason;
  std::shared_ptr<T> value_;
  std::shared_ptr<const std::string> reason_;  // An observation has many parts, and is moved often.
};

}  // namespace hotscope
