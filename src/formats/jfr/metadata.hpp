// A chunk describes its own types, so no JDK's field order is assumed anywhere.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "formats/jfr/cursor.hpp"

namespace hotscope::formats::jfr {

/// Of metadata elements, and of values within values. The JDK's own go five deep.
constexpr int kDeepestNesting = 16;

enum class Encoding : std::uint8_t { kByte, kInt, kLong, kFloat, kDouble, kString, kStruct };

struct Type;

struct Field {
  std::string name;
  const Type* type = nullptr;
  bool pooled = false;  // The value is a key into its type's constant pool.
  bool array = false;
  bool is_varint = false;  // A key or a whole number, as nearly all are.
};

struct Type {
  std::string name;
  Encoding encoding = Encoding::kStruct;
  std::vector<Field> fields;
  std::size_t index = 0;      // Counts the chunk's types from zero, which their ids do not.
  bool only_varints = false;  // As a stack's frames are.
};

using Types = std::map<std::uint64_t, Type>;

class Metadata {
 public:
  /// Returns `previous` if it is the same, as it is in a JVM's chunks until a new kind of event is registered.
  static Result<std::shared_ptr<const Metadata>> read(Cursor cursor, std::shared_ptr<const Metadata> previous);

  [[nodiscard]] const Types& types() const { return types_; }
  /// Null if there is none.
  [[nodiscard]] const Type* type(std::uint64_t id) const {
    if (id < by_small_id_.size()) return by_small_id_[id];
    const auto found = types_.find(id);
    return found == types_.end() ? nullptr : &found->second;
  }

 private:
  std::string tree_;  // As it was stored.
  Types types_;
  std::vector<const Type*> by_small_id_;
};

}  // namespace hotscope::formats::jfr
