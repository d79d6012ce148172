// The lines in which collectors log their work: "GC(7) Pause Full …" from JDK 9 on, "[Full GC …]" before.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/logs/stamp.hpp"
#include "model/gc.hpp"

namespace hotscope::formats {

class GcLines {
 public:
  /// Whether a line of unified logging says how a collection or a stall went. Most are details, which do not.
  static bool is_unified_result(std::string_view message);
  void take_unified(std::string_view message, const Stamp& stamp);

  static bool starts_bracketed(std::string_view message);
  void start_bracketed(std::string_view message, const Stamp& stamp);
  /// Takes a further line of the entry that was started last; other output can come in between.
  bool continue_bracketed(std::string_view text);

  void set_collector(std::string_view name) { gc_.collector = name; }
  void set_heap_limit(ByteCount limit) { gc_.heap_limit = limit; }

  [[nodiscard]] Count count() const { return count_; }
  [[nodiscard]] std::string_view cause() const { return entry_.cause; }
  [[nodiscard]] std::optional<ByteCount> metaspace() const { return metaspace_; }
  /// None if there was no collection.
  std::optional<Gc> finish();

 private:
  struct Cycle {
    std::int64_t id = 0;
    Collection collection;
  };

  void take_pause(std::string_view text, const Stamp& stamp);
  void take_z_cycle(std::string_view text, const Stamp& stamp);
  void take_shenandoah_phase(std::int64_t id, std::string_view text, const Stamp& stamp);
  void read_sizes(std::string_view text, Collection& collection);
  void scan_brackets(std::string_view text);
  void add(const Collection& collection, bool timed);
  void flush();

  Gc gc_;
  GcHistory history_;
  Count count_;
  ByteCount largest_capacity_;
  std::optional<ByteCount> metaspace_;

  Collection entry_;  // The bracketed one that was started last.
  bool entry_is_timed_ = false;
  bool entry_is_whole_ = false;
  int depth_ = 0;
  int lines_left_ = 0;

  std::optional<Cycle> shenandoah_cycle_;
  std::optional<Millis> z_cycle_started_;
};

}  // namespace hotscope::formats
