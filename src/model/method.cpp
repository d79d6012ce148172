#include "model/method.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

namespace hotscope {
namespace {

std::string take_type(std::string_view& descriptor) {
  constexpr std::string_view kCodes = "BCDFIJSZ";
  constexpr std::array kPrimitives{"byte", "char", "double", "float", "int", "long", "short", "boolean"};
  std::string brackets;
  for (; descriptor.starts_with('['); descriptor.remove_prefix(1)) brackets += "[]";
  if (descriptor.empty()) return brackets;
  const auto primitive = kCodes.find(descriptor.front());
  descriptor.remove_prefix(1);
  if (primitive != std::string_view::npos) return kPrimitives.at(primitive) + brackets;
  return std::string(base_name(take_until(descriptor, ';'))) + brackets;
}

}  // namespace

MethodId make_method_id(std::string_view holder, std::string_view member, std::string_view signature) {
  return {.name = external_class_name(holder).append("::").append(member), .signature = std::string(signature)};
}

std::string external_class_name(std::string_view internal) {
  std::string name(internal);
  // A hidden class ends in a slash and an address, which stays. The VM's own symbol has a plus sign there.
  const auto suffix = name.find_last_of("/+");
  const bool hidden = suffix != std::string::npos && suffix + 1 < name.size() && std::isdigit(name[suffix + 1]) != 0;
  std::replace(name.begin(), name.end(), '/', '.');
  if (hidden) name[suffix] = '/';
  return name;
}

std::string with_parameters(const MethodId& method) {
  if (!method.signature.starts_with('(')) return method.name;
  std::vector<std::string> types;
  for (auto rest = before(after(method.signature, "("), ")"); !rest.empty();) types.push_back(take_type(rest));
  return fmt::format("{}({})", method.name, join(types, ", "));
}

}  // namespace hotscope
