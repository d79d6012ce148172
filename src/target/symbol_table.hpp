// Look-ups in an ELF symbol table. libjvm has 70,000 symbols, so each index is built on first use, in linear time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "target/elf_file.hpp"

namespace hotscope::target {

struct ElfSymbol {
  std::string_view name;
  std::uint64_t value = 0;
  std::uint64_t size = 0;
};

class SymbolTable {
 public:
  explicit SymbolTable(RawSymbols raw);

  /// Every variable or vtable of this name; file-local ones may share it.
  std::vector<ElfSymbol> objects(std::string_view name);
  /// This one scans the table: keep the result.
  [[nodiscard]] std::optional<ElfSymbol> function(std::string_view name) const;
  std::optional<ElfSymbol> containing(std::uint64_t value);
  void release() { *this = SymbolTable(raw_); }

 private:
  struct Entry {
    std::uint32_t name;
    std::uint8_t type;  // STT_NOTYPE for a symbol that is not defined here.
    std::uint64_t value;
    std::uint64_t size;
  };
  [[nodiscard]] Entry entry(std::uint32_t index) const;
  [[nodiscard]] std::string_view name_of(const Entry& entry) const;
  [[nodiscard]] ElfSymbol symbol(const Entry& entry) const;
  void index_names();
  void index_values();

  /// A hash table of symbol indexes, chained through `next`. Index 0 is never a symbol, and ends a chain.
  struct Chains {
    std::vector<std::uint32_t> first;
    std::vector<std::uint32_t> next;
    void add(std::size_t bucket, std::uint32_t index) { next[index] = std::exchange(first[bucket], index); }
  };

  RawSymbols raw_;
  std::uint32_t count_;
  Chains by_name_;
  Chains by_value_;
};

/// The symbol of a variable: "A::_b" is a static member, and "b" is local to its file.
std::string mangle_variable(std::string_view name);

}  // namespace hotscope::target
