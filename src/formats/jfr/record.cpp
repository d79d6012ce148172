#include "formats/jfr/record.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "formats/jfr/strings.hpp"

namespace hotscope::formats::jfr {

Record::Record(const Chunk& chunk, const Type& type, Cursor& cursor, Extent extent) {
  const auto start = cursor.position();
  std::size_t size = 0;
  for (const auto& field : type.fields) {
    std::uint64_t stored = cursor.position();
    if (field.is_varint) {
      stored = cursor.varint();
    } else if (extent == Extent::kWhole || !field.array || &field != &type.fields.back()) {
      stored = chunk.pass(field, cursor, 1);
    }
    if (cursor.failed()) break;
    if (size < stored_.size()) stored_[size++] = stored;
  }
  chunk.charge(cursor.position() - start);
  if (cursor.failed()) return;
  chunk_ = &chunk;
  type_ = &type;
  size_ = size;
}

Records::Records(const Chunk& chunk, const Field& field, Cursor cursor, std::size_t most)
    : chunk_(&chunk), field_(&field), cursor_(cursor), left_(std::min<std::size_t>(cursor_.count(), most)) {}

Record Records::next() {
  while (left_ > 0) {
    --left_;
    if (!field_->pooled) return {*chunk_, *field_->type, cursor_};
    if (auto pooled = chunk_->constant(*field_->type, cursor_.varint())) return {*chunk_, *field_->type, *pooled};
  }
  return {};
}

std::optional<Cursor> Value::content() const {
  if (field_ == nullptr || field_->array) return std::nullopt;
  return field_->pooled ? chunk_->constant(*field_->type, stored_) : chunk_->at(stored_);
}

std::optional<std::int64_t> Value::integer() const {
  if (field_ == nullptr || field_->array || field_->pooled) return std::nullopt;
  const auto number = static_cast<std::int64_t>(stored_);
  const auto encoding = field_->type->encoding;
  if (encoding == Encoding::kInt) return static_cast<std::int32_t>(number);
  if (encoding > Encoding::kLong || number == std::numeric_limits<std::int64_t>::min()) return std::nullopt;
  return number;
}

std::optional<double> Value::real() const {
  auto cursor = content();
  if (!cursor) return std::nullopt;
  double number = std::numeric_limits<double>::quiet_NaN();
  if (field_->type->encoding == Encoding::kDouble) number = std::bit_cast<double>(cursor->big_endian(8));
  if (field_->type->encoding == Encoding::kFloat) {
    number = std::bit_cast<float>(static_cast<std::uint32_t>(cursor->big_endian(4)));
  }
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::string Value::text(int depth) const {
  if (field_ == nullptr || depth >= kDeepestNesting) return {};
  if (field_->type->encoding == Encoding::kStruct) return record().first().text(depth + 1);
  auto cursor = content();
  if (field_->type->encoding != Encoding::kString) return {};
  for (; cursor && depth < kDeepestNesting; ++depth) {
    const auto start = cursor->position();
    auto stored = read_string(*cursor);
    chunk_->charge(cursor->position() - start);
    if (!stored.key) return std::move(stored.text);
    cursor = chunk_->constant(*field_->type, *stored.key);
  }
  return {};
}

std::string_view Value::long_text() const {
  auto cursor = content();
  return cursor && field_->type->encoding == Encoding::kString ? string_in_place(*cursor) : std::string_view();
}

Record Value::record() const {
  auto cursor = content();
  if (!cursor || field_->type->encoding != Encoding::kStruct) return {};
  return {*chunk_, *field_->type, *cursor, Record::Extent::kUpToLastArray};
}

Records Value::records(std::size_t most) const {
  if (field_ == nullptr || !field_->array || field_->type->encoding != Encoding::kStruct) return {};
  return {*chunk_, *field_, chunk_->at(stored_), most};
}

std::optional<Count> count_of(const Value& value) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 42;  // 4 TB. A chunk's sums of these cannot overflow.
  const auto number = value.integer();
  return number >= 0 && *number < kLargest ? std::optional(Count{*number}) : std::nullopt;
}

std::optional<ByteCount> size_of(const Value& value) {
  const auto count = count_of(value);
  return count ? std::optional(ByteCount{count->value}) : std::nullopt;
}

}  // namespace hotscope::formats::jfr
