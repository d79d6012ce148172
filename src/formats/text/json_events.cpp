// RapidJSON, as a container's whole log may be JSON, and it reads that several times as fast as nlohmann's.
#include "formats/text/json_events.hpp"

#include <array>

#include <rapidjson/reader.h>

#include "formats/limits.hpp"

namespace hotscope::formats {
namespace {

class Relay : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Relay> {
 public:
  explicit Relay(JsonEvents& events) : events_(&events) {}

  bool Bool(bool value) {
    events_->value(keys_[depth_], value ? "true" : "false");
    return true;
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    events_->value(keys_[depth_], {text, size});
    return true;
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    keys_[depth_] = {text, size};
    return true;
  }
  bool StartObject() {
    events_->begin_object(keys_[depth_]);
    return StartArray();
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    events_->end_object(keys_[--depth_]);
    return true;
  }
  bool StartArray() {
    if (depth_ == kDeepestJson) return false;
    keys_[depth_ + 1] = keys_[depth_];
    ++depth_;
    return true;
  }
  bool EndArray(rapidjson::SizeType /*elements*/) {
    --depth_;
    return true;
  }

 private:
  JsonEvents* events_;
  std::array<std::string_view, kDeepestJson + 1> keys_;
  std::size_t depth_ = 0;
};

}  // namespace

Status read_json(std::string& text, JsonEvents& events) {
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseStopWhenDoneFlag |
                              rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseTrailingCommasFlag;
  Relay relay(events);
  rapidjson::InsituStringStream stream(text.data());
  const auto result = rapidjson::Reader().Parse<kFlags>(stream, relay);
  if (!result.IsError()) return {};
  if (result.Code() == rapidjson::kParseErrorTermination) {
    return fail(Fault::kLimit, "the JSON is over {} levels deep", kDeepestJson);
  }
  return fail(Fault::kMalformed, "the JSON is cut off or damaged {} bytes into it", result.Offset());
}

}  // namespace hotscope::formats
