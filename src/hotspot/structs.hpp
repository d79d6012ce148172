// VMStructs: the table of its own fields, types and constants that HotSpot exports for debuggers.
// Where a function takes several names, the first that this JDK has counts.
#pragma once

#include <initializer_list>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "target/memory.hpp"
#include "target/module.hpp"

namespace hotscope::hotspot {

/// A static field's offset is its address.
struct PointerField {
  std::uint64_t offset = 0;
};

struct IntegerField {
  std::uint64_t offset = 0;
  std::size_t width = 4;
  bool is_signed = true;
};

class Structs {
 public:
  struct Field {
    std::string_view type;  // The class that it is in.
    std::string_view name;
    std::string_view value_type;  // Empty for some.
    bool is_static = false;
    std::uint64_t offset = 0;
  };
  struct Type {
    std::string_view name;
    std::string_view base;
    std::uint64_t size = 0;
    bool is_unsigned = false;
  };
  using Names = std::initializer_list<std::string_view>;

  static Result<Structs> read(target::Module& library, target::Memory& memory);

  /// "JavaThread::_osthread". A field of a base class is found too. Null if there is none.
  [[nodiscard]] const Field* find(std::string_view name) const;
  [[nodiscard]] const Type* find_type(std::string_view name) const;
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  template <class... More>
  [[nodiscard]] Result<std::uint64_t> offset(const More&... names) const {
    return TRY(first_field({names...}))->offset;
  }
  template <class... More>
  [[nodiscard]] Result<PointerField> pointer(const More&... names) const {
    return PointerField{TRY(offset(names...))};
  }
  /// Width and sign come from the field's type.
  template <class... More>
  [[nodiscard]] Result<IntegerField> integer(const More&... names) const {
    return as_integer(*TRY(first_field({names...})));
  }
  template <class... More>
  [[nodiscard]] Result<std::uint64_t> size(const More&... types) const {
    return first_size({types...});
  }
  template <class... More>
  [[nodiscard]] Result<std::int64_t> constant(const More&... names) const {
    return first_constant({names...});
  }
  [[nodiscard]] Result<IntegerField> as_integer(const Field& field) const;

 private:
  [[nodiscard]] Result<const Field*> first_field(Names names) const;
  [[nodiscard]] Result<std::uint64_t> first_size(Names names) const;
  [[nodiscard]] Result<std::int64_t> first_constant(Names names) const;

  std::vector<Field> fields_;
  std::unordered_multimap<std::string_view, std::size_t> fields_by_name_;
  std::unordered_map<std::string_view, Type> types_;
  std::vector<std::pair<std::string_view, std::int64_t>> constants_;
};

}  // namespace hotscope::hotspot
