// A recording is a row of chunks, each complete in itself: a header, metadata, constant pools and events.
// Nothing is decoded until it is asked for.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/units.hpp"
#include "formats/jfr/metadata.hpp"

namespace hotscope::formats::jfr {

constexpr std::string_view kMagic{"FLR\0", 4};

struct Header {
  static constexpr std::size_t kSize = 68;

  std::uint64_t size = 0;
  std::uint64_t last_checkpoint = 0;
  std::uint64_t metadata = 0;
  Millis started_at;  // Since 1970.
  Millis duration;
  std::int64_t start_ticks = 0;
  std::int64_t ticks_per_second = 0;
};

Result<Header> read_header(std::string_view bytes);

class Chunk;
class Record;

/// One field of a record. A field that this JDK lacks is a value too, with nothing in it.
class Value {
 public:
  Value() = default;
  Value(const Chunk& chunk, const Field& field, std::uint64_t stored)
      : chunk_(&chunk), field_(&field), stored_(stored) {}

  /// None also for the smallest long, which stands for "unknown".
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] std::optional<double> real() const;
  /// Of a string, or of a record that only wraps one, as symbols and most enums do.
  [[nodiscard]] std::string text() const { return text(0); }
  /// Of a string that the VM itself wrote in place, at any length.
  [[nodiscard]] std::string_view long_text() const;
  [[nodiscard]] Record record() const;
  /// The first `most` records of an array.
  [[nodiscard]] std::vector<Record> records(std::size_t most) const;
  /// Equal values of a pooled field have equal keys within one chunk.
  [[nodiscard]] std::uint64_t key() const { return stored_; }

 private:
  [[nodiscard]] std::optional<Cursor> content() const;
  [[nodiscard]] std::string text(int depth) const;

  const Chunk* chunk_ = nullptr;
  const Field* field_ = nullptr;
  std::uint64_t stored_ = 0;  // A number, a key, or where the content starts.
};

/// None for the negative and the huge numbers that stand for "no limit" or "unknown".
std::optional<ByteCount> size_of(const Value& value);
std::optional<Count> count_of(const Value& value);

/// An event, or a constant with fields.
class Record {
 public:
  Record() = default;
  Record(const Chunk& chunk, const Type& type, Cursor& cursor);

  explicit operator bool() const { return type_ != nullptr; }

  Value operator[](std::string_view name) const {
    for (std::size_t i = 0; i < size_; ++i) {
      if (type_->fields[i].name == name) return {*chunk_, type_->fields[i], stored_[i]};
    }
    return {};
  }
  [[nodiscard]] Value first() const { return size_ == 0 ? Value() : Value(*chunk_, type_->fields[0], stored_[0]); }
  /// Whether two events of one chunk differ in nothing but their first field, which is the time.
  [[nodiscard]] bool repeats(const Record& other) const {
    return type_ == other.type_ && std::equal(stored_.begin() + 1, stored_.end(), other.stored_.begin() + 1);
  }

 private:
  const Chunk* chunk_ = nullptr;
  const Type* type_ = nullptr;
  std::size_t size_ = 0;
  std::array<std::uint64_t, 16> stored_{};  // No field that is read comes later than this.
};

class Chunk {
 public:
  /// `bytes` must outlive the chunk.
  static Result<Chunk> open(std::string_view bytes);

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] const Types& types() const { return types_; }
  [[nodiscard]] Cursor at(std::uint64_t position) const { return {bytes_, position}; }
  [[nodiscard]] std::optional<Cursor> constant(const Type& type, std::uint64_t key) const;

  [[nodiscard]] Millis span(std::int64_t ticks) const { return {static_cast<double>(ticks) * millis_per_tick_}; }
  /// Since 1970.
  [[nodiscard]] Millis moment(std::int64_t ticks) const {
    return header_.started_at + (span(ticks) - span(header_.start_ticks));
  }

  /// Passes over one value that is no varint, and returns what a Value keeps of it.
  std::uint64_t pass(const Field& field, Cursor& cursor, int depth = 0) const;

  /// Constants refer to each other, so a small chunk could ask for any amount of decoding. Each chunk is allowed an
  /// amount in proportion to its size; past that, constants are empty and for_each_event() fails.
  void charge(std::uint64_t bytes) const { decoded_ += bytes; }

  /// Calls `visit(type, cursor)` with the cursor at the event's first field.
  template <class Visit>
  Status for_each_event(Visit visit) const {
    for (std::uint64_t position = Header::kSize; position < bytes_.size();) {
      auto head = at(position);
      const auto size = head.varint();
      const auto id = head.varint();
      if (head.failed() || size < head.position() - position || size > bytes_.size() - position) {
        return fail(Fault::kMalformed, "the event at its byte {} is damaged", position);
      }
      position += size;
      if (const auto* type = event_type(id)) visit(*type, Cursor(bytes_.substr(0, position), head.position()));
    }
    return within_allowance();
  }

  [[nodiscard]] Status within_allowance() const;

 private:
  using Pool = std::vector<std::pair<std::uint64_t, std::uint64_t>>;  // Keys, sorted, and where their values are.

  Chunk(std::string_view bytes, const Header& header, Types types);
  Status index_constants();
  void pass_content(const Type& type, Cursor& cursor, int depth) const;
  [[nodiscard]] bool exhausted() const;

  [[nodiscard]] const Type* event_type(std::uint64_t id) const {
    if (id < by_small_id_.size()) return by_small_id_[id];
    const auto found = types_.find(id);
    return found == types_.end() ? nullptr : &found->second;
  }

  std::string_view bytes_;
  Header header_;
  double millis_per_tick_;
  Types types_;
  std::vector<const Type*> by_small_id_;
  std::vector<Pool> pools_;
  mutable std::uint64_t decoded_ = 0;
};

}  // namespace hotscope::formats::jfr
