#pragma once

#include <string>
#include <string_view>

#include "model/reflect.hpp"

namespace hotscope {

struct MethodId {
  std::string name;       // pkg.Class::method
  std::string signature;  // The descriptor, as "(I)V"; empty where the source does not give it.
  HOTSCOPE_FIELDS(name, signature)

  [[nodiscard]] std::string_view holder() const { return before(name, "::"); }
  [[nodiscard]] std::string_view member() const { return after(name, "::"); }
  auto operator<=>(const MethodId&) const = default;
};

/// Takes a class name with slashes or with dots.
MethodId make_method_id(std::string_view holder, std::string_view member, std::string_view signature = {});

/// "java/lang/String" as "java.lang.String".
std::string external_class_name(std::string_view internal);

/// "pkg.Class::method(String, int)"; only the name if the signature is not known.
std::string with_parameters(const MethodId& method);

}  // namespace hotscope
