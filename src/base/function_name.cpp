#include "base/function_name.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/text.hpp"

namespace hotscope {
namespace {

// Each back reference ends in an underscore and can double the demangled length.
constexpr std::ptrdiff_t kMostUnderscores = 24;
constexpr std::size_t kLongestSymbol = 1'000;

std::string demangled(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z") || name.size() > kLongestSymbol) return name;
  if (std::count(name.begin(), name.end(), '_') > kMostUnderscores) return name;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : name;
}

std::string_view without_parameters(std::string_view name) {
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool of_operator = name.substr(0, i).ends_with("operator");
    if (name[i] == '<' && !of_operator && !name.substr(0, i).ends_with("operator<")) ++depth;
    if (name[i] == '>' && depth > 0) --depth;
    if (name[i] != '(' || depth > 0 || of_operator) continue;
    if (!name.substr(i).starts_with("(anonymous namespace)")) return name.substr(0, i);
  }
  return name;
}

}  // namespace

std::string function_name(std::string_view symbol) {
  const auto name = demangled(before(symbol, "@"));
  return std::string(trim(before(without_parameters(name), " [clone ")));
}

}  // namespace hotscope
