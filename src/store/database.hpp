// The little of SQLite that the history needs, with failures as values.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/bytes.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace hotscope::store {

class Database {
 public:
  using Value = std::variant<std::int64_t, double, std::string_view, ByteView>;
  using Values = std::initializer_list<Value>;

  /// It is valid only during the call that is given it.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    [[nodiscard]] std::int64_t integer(int column) const;
    [[nodiscard]] std::optional<double> number(int column) const;
    [[nodiscard]] std::string_view bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  enum class Access : std::uint8_t { kRead, kWrite };
  /// The file may come from anywhere: views and triggers in it are not run.
  static Result<Database> open(const std::string& path, Access access);

  /// Statements without parameters.
  Status script(const std::string& sql);
  /// One statement. `sql` is a literal: it is compiled once, and kept under its address.
  Status run(const char* sql, Values values = {}, const std::function<Status(Row)>& each_row = {});
  /// The first column of the last row, or 0.
  Result<std::int64_t> integer(const char* sql, Values values = {});
  /// All that `work` writes, or none of it.
  Status atomically(const std::function<Status()>& work);

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  [[nodiscard]] tl::unexpected<Error> failure() const;

  std::unique_ptr<sqlite3, Close> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

}  // namespace hotscope::store
