#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"

namespace hotscope::formats {

/// Receives a JSON document piece by piece. `key` is a value's own, or that of the array that it is in.
class JsonEvents {
 public:
  JsonEvents() = default;
  JsonEvents(const JsonEvents&) = delete;
  JsonEvents& operator=(const JsonEvents&) = delete;
  virtual ~JsonEvents() = default;

  /// Numbers and booleans come as text.
  virtual void value(std::string_view key, std::string_view text) = 0;
  virtual void begin_object(std::string_view /*key*/) {}
  virtual void end_object(std::string_view /*key*/) {}
};

/// Reads the value that `text` starts with. Strings are decoded in place, and the events' views point there.
/// The events before an error have been sent.
Status read_json(std::string& text, JsonEvents& events);

}  // namespace hotscope::formats
