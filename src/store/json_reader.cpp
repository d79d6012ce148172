#include "store/json_reader.hpp"

#include <nlohmann/json.hpp>

namespace hotscope::store::json {
namespace {

constexpr std::size_t kDeepest = 64;
constexpr ByteCount kMostMade = 1024_MB;

/// Sends each event of the parser to the slot that it belongs in.
class Events final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit Events(Slot root) : open_{root} {}

  [[nodiscard]] const Status& status() const { return status_; }

  /// A number that was not finite. Its field is left unset.
  bool null() override { return open_.size() > 1 || misfit(); }
  bool boolean(bool value) override { return scalar(value); }
  bool number_integer(std::int64_t value) override { return scalar(value); }
  bool number_unsigned(std::uint64_t value) override { return scalar(value); }
  bool number_float(double value, const std::string& /*text*/) override { return scalar(value); }
  bool string(std::string& value) override { return scalar(std::string_view(value)); }
  bool binary(binary_t& /*value*/) override { return misfit(); }
  bool key(std::string& key) override {
    key_ = key;
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return enter(&Slot::member); }
  bool start_array(std::size_t /*size*/) override { return enter(&Slot::item); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool parse_error(std::size_t at, const std::string& /*token*/, const nlohmann::json::exception& /*why*/) override {
    status_ = fail(Fault::kMalformed, "its JSON is damaged at byte {}", at);
    return false;
  }

 private:
  Slot next() {
    const Slot& parent = open_.back();
    if (open_.size() == 1) return parent;
    if (parent.member != nullptr) return parent.member(parent.object, key_, context_);
    return parent.item != nullptr ? parent.item(parent.object, context_) : Slot{};
  }

  bool scalar(const Scalar& value) {
    const Slot slot = next();
    const bool fits = slot.object == nullptr || (slot.assign != nullptr && slot.assign(slot.object, value, context_));
    return fits ? within_limits() : misfit();
  }

  template <class Function>
  bool enter(Function Slot::* kind) {
    const Slot slot = next();
    if (slot.object != nullptr && slot.*kind == nullptr) return misfit();
    open_.push_back(slot);
    return within_limits();
  }

  bool leave() {
    open_.pop_back();
    return true;
  }

  bool misfit() {
    status_ = fail(Fault::kMalformed, "this hotscope does not understand a value of \"{:.40}\"", key_);
    return false;
  }

  bool within_limits() {
    if (open_.size() > kDeepest) status_ = fail(Fault::kLimit, "it is nested more than {} deep", kDeepest);
    if (std::cmp_greater(context_.bytes_made, kMostMade.value)) {
      status_ = fail(Fault::kLimit, "it would take more than {} of memory", kMostMade);
    }
    return status_.has_value();
  }

  std::vector<Slot> open_;  // The root's slot, then each container that is open.
  std::string key_;
  Context context_;
  Status status_;
};

}  // namespace

SharedText Context::share(std::string_view text) {
  if (const auto known = texts.find(text); known != texts.end()) return known->second;
  SharedText shared{std::string(text)};
  texts.emplace(shared.view(), shared);
  return shared;
}

Status parse(std::string_view text, Slot root) {
  Events events(root);
  nlohmann::json::sax_parse(text, &events);
  return events.status();
}

}  // namespace hotscope::store::json
