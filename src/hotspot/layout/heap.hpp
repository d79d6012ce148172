// How objects, references and the field tables of classes are laid out.
#pragma once

#include <optional>
#include <vector>

#include "hotspot/vm.hpp"

namespace hotscope::hotspot {

/// A 32-bit value that stands for a pointer.
struct Compression {
  Address base;
  std::uint64_t shift = 0;

  [[nodiscard]] Address expand(std::uint64_t narrow) const {
    return narrow == 0 ? Address{} : base + (narrow << shift);
  }
};

struct HeapLayout {
  /// Collectors that move objects while the application runs leave references that are out of date.
  enum class Moves : std::uint8_t { kInPauses, kShenandoah, kZ };

  Moves moves = Moves::kInPauses;
  std::optional<Compression> references;
  std::optional<Compression> classes;
  std::optional<std::uint64_t> class_shift_in_mark;  // With compact object headers.
  std::uint64_t array_length = 0;
  IntegerField layout_helper;
  PointerField super;
  PointerField mirror;
  bool mirror_is_handle = false;
  IntegerField class_in_mirror_offset;
  PointerField constants;

  static Result<HeapLayout> resolve(Vm& vm);
};

/// A field that a class file declares or, from JDK 21, that the VM has added.
struct DeclaredField {
  std::uint32_t name_index = 0;
  std::uint32_t signature_index = 0;
  std::uint32_t offset = 0;
  bool is_injected = false;  // Its indexes are then into the VM's own symbols, not the class's constant pool.
};

/// The text at one of a field's indexes.
Result<std::string> read_field_symbol(Vm& vm, Address klass, const DeclaredField& field, std::uint32_t index);

Result<std::vector<DeclaredField>> read_declared_fields(Vm& vm, Address klass);

/// The suffix that the VM puts after the name of an anonymous class (JDK 8 to 14) when it prints it; else nothing.
Result<std::string> anonymous_class_suffix(Vm& vm, Address klass);

}  // namespace hotscope::hotspot
