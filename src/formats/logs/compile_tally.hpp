// What compilation logs and recordings have in common: compiles that ended, traps, and code that was thrown away.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/logs/occurrences.hpp"
#include "model/compilers.hpp"
#include "model/deopts.hpp"

namespace hotscope::formats {

/// Compiles and methods past this many are not told apart. A large service has 100,000.
constexpr std::size_t kMostCompiles = 200'000;

/// Whether a compile that took this long would be among the longest.
bool is_among_longest(const std::vector<FinishedCompile>& longest, Millis took);
void keep_if_long(std::vector<FinishedCompile>& longest, const FinishedCompile& compile);

/// Gives each distinct method a small number.
class MethodTable {
 public:
  using Index = std::uint32_t;
  static constexpr Index kUnknown = 0;

  /// kUnknown once the table is full.
  Index index_of(const MethodId& method);
  const MethodId& operator[](Index index) const { return methods_[index]; }

 private:
  std::vector<MethodId> methods_{1};
  std::unordered_map<std::string, Index> indexes_;
  std::size_t text_size_ = 0;
};

class DeoptTally {
 public:
  struct Site {
    std::int64_t compile_id = 0;
    MethodTable::Index method = MethodTable::kUnknown;
    std::optional<std::int32_t> bci;
    std::optional<std::int32_t> line;
    std::string reason;
    std::string action;

    auto operator<=>(const Site&) const = default;
  };

  MethodTable& methods() { return methods_; }

  void set_compiled(std::int64_t compile_id, MethodTable::Index method);
  [[nodiscard]] MethodTable::Index compiled(std::int64_t compile_id) const;
  /// One more copy of a method in that compile's code.
  void add_inlined(std::int64_t compile_id, MethodTable::Index method);
  void add_traps(const Site& site, const Occurrences& traps);
  void add_decompile(MethodTable::Index method, std::optional<Millis> time);
  /// For a trap that threw away code whose method is not known.
  void add_decompile_by_trap(MethodTable::Index trapping, std::optional<Millis> time);

  [[nodiscard]] bool has_trapped(std::int64_t compile_id) const;
  [[nodiscard]] std::vector<Decompiles> decompiles() const;
  [[nodiscard]] Deopts result(std::optional<Millis> span) const;

 private:
  [[nodiscard]] std::vector<TrapSite> sites() const;

  MethodTable methods_;
  std::unordered_map<std::int64_t, MethodTable::Index> compiled_;
  std::unordered_map<std::int64_t, std::vector<MethodTable::Index>> inlined_;
  std::size_t inlined_size_ = 0;
  std::map<std::pair<std::string, std::string>, Count> traps_;
  std::map<Site, Occurrences> sites_;
  std::map<std::pair<MethodTable::Index, bool>, Occurrences> decompiles_;  // The flag is `by_trap_site`.
};

}  // namespace hotscope::formats
