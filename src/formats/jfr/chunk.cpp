#include "formats/jfr/chunk.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace hotscope::formats::jfr {
namespace {

constexpr std::uint64_t kCheckpointId = 1;  // And 0 is the metadata. Neither is an event.
constexpr std::size_t kSmallIds = 4096;
// Real recordings decode less than four times their size.
constexpr std::uint64_t kAllowancePerByte = 64;

}  // namespace

Result<Header> read_header(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) return fail(Fault::kMalformed, "it does not start as a chunk does");
  Cursor cursor(bytes, kMagic.size());
  const auto major = cursor.big_endian(2);
  const auto minor = cursor.big_endian(2);
  const auto next = [&] { return static_cast<std::int64_t>(cursor.big_endian(8)); };
  const Header header{.size = cursor.big_endian(8),
                      .last_checkpoint = cursor.big_endian(8),
                      .metadata = cursor.big_endian(8),
                      .started_at = from_nanos(next()),
                      .duration = from_nanos(next()),
                      .start_ticks = next(),
                      .ticks_per_second = next()};
  if (cursor.failed()) return fail(Fault::kMalformed, "it is cut off");
  if (major != 1 && major != 2) {
    return fail(Fault::kUnavailable, "it has format {}.{}, and only 1 and 2 are read{}", major, minor,
                major == 0 ? " (Oracle's JDK 7 and 8 wrote this one: open it in JDK Mission Control)" : "");
  }
  if (header.size <= Header::kSize || header.metadata == 0) {
    return fail(Fault::kMalformed, "the JVM had not finished writing it");
  }
  if (header.ticks_per_second <= 0 || header.duration < 0_ms) return fail(Fault::kMalformed, "its clock is damaged");
  return header;
}

Chunk::Chunk(std::string_view bytes, const Header& header, Types types)
    : bytes_(bytes),
      header_(header),
      millis_per_tick_(1e3 / static_cast<double>(header.ticks_per_second)),
      types_(std::move(types)),
      by_small_id_(kSmallIds),
      pools_(types_.size()) {
  for (const auto& [id, type] : types_) {
    if (id > kCheckpointId && id < kSmallIds) by_small_id_[id] = &type;
  }
}

Result<Chunk> Chunk::open(std::string_view bytes) {
  const auto header = TRY(read_header(bytes));
  Chunk chunk(bytes, header, TRY(read_metadata(Cursor(bytes, header.metadata))));
  TRY(chunk.index_constants());
  return chunk;
}

/// Each checkpoint says how far back the one before it lies.
Status Chunk::index_constants() {
  auto limit = bytes_.size();
  for (auto position = header_.last_checkpoint; position != 0;) {
    Cursor cursor(bytes_.substr(0, limit), position);
    cursor.varint();  // Size
    if (cursor.varint() != kCheckpointId) cursor.fail();
    cursor.varint();  // Start
    cursor.varint();  // Duration
    const auto step = cursor.varint();
    cursor.byte();  // Why it was written
    for (auto pools = cursor.count(); pools > 0 && !cursor.failed(); --pools) {
      const auto type = types_.find(cursor.varint());
      if (type == types_.end()) return fail(Fault::kMalformed, "it has constants of a type that it does not declare");
      for (auto left = cursor.count(); left > 0 && !cursor.failed(); --left) {
        const auto key = cursor.varint();
        pools_[type->second.index].emplace_back(key, cursor.position());
        pass_content(type->second, cursor, 0);
      }
    }
    if (cursor.failed()) return fail(Fault::kMalformed, "its constants at byte {} are damaged", position);
    limit = position;
    position = step == 0 ? 0 : position + step;
  }
  for (auto& pool : pools_) std::sort(pool.begin(), pool.end());
  return {};
}

bool Chunk::exhausted() const { return decoded_ / kAllowancePerByte > bytes_.size(); }

Status Chunk::within_allowance() const {
  if (!exhausted()) return {};
  return fail(Fault::kLimit, "its constants expand to more than {} times its size", kAllowancePerByte);
}

std::optional<Cursor> Chunk::constant(const Type& type, std::uint64_t key) const {
  const auto& pool = pools_[type.index];
  const auto found = std::lower_bound(pool.begin(), pool.end(), Pool::value_type(key, 0));
  if (found == pool.end() || found->first != key || exhausted()) return std::nullopt;
  return at(found->second);
}

std::uint64_t Chunk::pass(const Field& field, Cursor& cursor, int depth) const {
  const auto start = cursor.position();
  if (field.array) {
    for (auto left = cursor.count(); left > 0 && !cursor.failed(); --left) {
      field.pooled ? static_cast<void>(cursor.varint()) : pass_content(*field.type, cursor, depth);
    }
    return start;
  }
  if (field.type->encoding == Encoding::kByte) return cursor.byte();
  pass_content(*field.type, cursor, depth);
  return start;
}

void Chunk::pass_content(const Type& type, Cursor& cursor, int depth) const {
  switch (type.encoding) {
    case Encoding::kByte:
      cursor.byte();
      break;
    case Encoding::kInt:
    case Encoding::kLong:
      cursor.varint();
      break;
    case Encoding::kFloat:
    case Encoding::kDouble:
      cursor.big_endian(type.encoding == Encoding::kFloat ? 4 : 8);
      break;
    case Encoding::kString:
      skip_string(cursor);
      break;
    case Encoding::kStruct:
      // A value without fields would cost time and take no bytes.
      if (depth >= kDeepestNesting || (depth > 0 && type.fields.empty())) cursor.fail();
      for (const auto& field : type.fields) {
        if (cursor.failed()) break;
        field.is_varint ? cursor.varint() : pass(field, cursor, depth + 1);
      }
  }
}

Record::Record(const Chunk& chunk, const Type& type, Cursor& cursor) {
  const auto start = cursor.position();
  for (const auto& field : type.fields) {
    const auto stored = field.is_varint ? cursor.varint() : chunk.pass(field, cursor, 1);
    if (cursor.failed()) break;
    if (size_ < stored_.size()) stored_[size_++] = stored;
  }
  chunk.charge(cursor.position() - start);
  if (cursor.failed()) {
    size_ = 0;
    return;
  }
  chunk_ = &chunk;
  type_ = &type;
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
  return {*chunk_, *field_->type, *cursor};
}

std::vector<Record> Value::records(std::size_t most) const {
  std::vector<Record> found;
  if (field_ == nullptr || !field_->array || field_->type->encoding != Encoding::kStruct) return found;
  auto cursor = chunk_->at(stored_);
  for (auto left = std::min(cursor.count(), most); left > 0; --left) {
    if (!field_->pooled) {
      found.emplace_back(*chunk_, *field_->type, cursor);
    } else if (auto pooled = chunk_->constant(*field_->type, cursor.varint())) {
      found.emplace_back(*chunk_, *field_->type, *pooled);
    }
  }
  return found;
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
