#include "formats/text/json_events.hpp"

#include <vector>

#include <nlohmann/json.hpp>

#include "formats/limits.hpp"

namespace hotscope::formats {
namespace {

using Json = nlohmann::json;

/// Has the members of nlohmann::json_sax.
class Relay {
 public:
  explicit Relay(JsonEvents& events) : events_(&events) {}

  static bool null() { return true; }
  static bool binary(Json::binary_t& /*bytes*/) { return true; }
  bool boolean(bool value) { return send(value ? "true" : "false"); }
  bool number_integer(Json::number_integer_t value) { return send(std::to_string(value)); }
  bool number_unsigned(Json::number_unsigned_t value) { return send(std::to_string(value)); }
  bool number_float(Json::number_float_t /*value*/, const std::string& text) { return send(text); }
  bool string(std::string& text) {
    events_->value(keys_.back(), text);
    return true;
  }
  bool key(std::string& name) {
    keys_.back() = name;
    return true;
  }
  bool start_object(std::size_t /*size*/) {
    events_->begin_object(keys_.back());
    return descend();
  }
  bool end_object() {
    keys_.pop_back();
    events_->end_object(keys_.back());
    return true;
  }
  bool start_array(std::size_t /*size*/) { return descend(); }
  bool end_array() {
    keys_.pop_back();
    return true;
  }
  bool parse_error(std::size_t offset, const std::string& /*token*/, const Json::exception& /*error*/) {
    status = fail(Fault::kMalformed, "the JSON is cut off or damaged {} bytes into it", offset);
    return false;
  }

  Status status;

 private:
  bool send(std::string text) { return string(text); }
  bool descend() {
    keys_.push_back(keys_.back());
    if (keys_.size() > kDeepestJson) status = fail(Fault::kLimit, "the JSON is over {} levels deep", kDeepestJson);
    return status.has_value();
  }

  JsonEvents* events_;
  std::vector<std::string> keys_{1};
};

}  // namespace

Status read_json(std::string_view text, JsonEvents& events) {
  Relay relay(events);
  Json::sax_parse(text.begin(), text.end(), &relay, Json::input_format_t::json, /*strict=*/false);
  return relay.status;
}

}  // namespace hotscope::formats
