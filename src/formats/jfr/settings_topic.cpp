// The JVM's flags, and what the recorder was told to do.
#include <map>

#include "formats/jfr/topic.hpp"
#include "formats/logs/arguments.hpp"
#include "model/recording.hpp"

namespace hotscope::formats::jfr {
namespace {

constexpr std::size_t kMostEventTypes = 5000;

class SettingsTopic : public Topic {
 public:
  Handler handler(std::string_view event, const Clock& clock) override {
    if (event == "jdk.ActiveSetting") return [this, clock](const Record& setting) { take_setting(setting, clock); };
    if (!event.starts_with("jdk.") || !event.ends_with("Flag")) return {};
    return [this, event](const Record& flag) { take_flag(event, flag); };
  }

  void end_chunk(const Clock& /*clock*/) override {}

  void finish(const Coverage& coverage, Observation& last, std::vector<Observation>& /*earlier*/) override {
    flags_.complete = coverage.has("jdk.BooleanFlag") && flags_.find("UseSerialGC") != nullptr;
    if (!flags_.flags.empty()) last.flags = flags_;
    if (settings_.empty()) return;
    Recording recording{.running = true};
    for (const auto& [name, setting] : settings_) {
      if (setting.enabled.second == "true" && !setting.period.second.empty()) {
        recording.periodic_events.push_back({name, parse_event_period(setting.period.second)});
      }
    }
    last.recording = std::move(recording);
  }

  void add_enabled(Coverage& coverage) const override {
    for (const auto& [name, setting] : settings_) {
      if (setting.ever_enabled) coverage.enabled.insert(name);
    }
  }

 private:
  struct Setting {
    std::pair<Millis, std::string> enabled;  // The latest value, and its time.
    std::pair<Millis, std::string> period;
    bool ever_enabled = false;
  };

  void take_setting(const Record& event, const Clock& clock) {
    const auto name = event["name"].text();
    const auto* type = clock.chunk->metadata().type(event["id"].key());
    if ((name != "enabled" && name != "period") || type == nullptr || settings_.size() >= kMostEventTypes) return;
    auto& setting = settings_[type->name];
    auto& latest = name == "enabled" ? setting.enabled : setting.period;
    const auto value = event["value"].text().substr(0, 40);
    setting.ever_enabled |= name == "enabled" && value == "true";
    if (latest.second.empty() || clock.start(event) >= latest.first) latest = {clock.start(event), value};
  }

  void take_flag(std::string_view type, const Record& event) {
    auto name = event["name"].text();
    const auto value = event["value"];
    const auto origin = flag_origin(event["origin"].text());
    if (type == "jdk.StringFlag") return set_flag(flags_, text_flag(std::move(name), value.text(), origin));
    std::string text = std::to_string(value.integer().value_or(0));
    if (type == "jdk.BooleanFlag") text = value.integer() == 0 ? "false" : "true";
    if (type == "jdk.DoubleFlag") text = fmt::format("{}", value.real().value_or(0));
    if (type.starts_with("jdk.Unsigned")) text = std::to_string(value.key());
    set_flag(flags_, {std::move(name), std::move(text), origin});
  }

  Flags flags_;
  std::map<std::string, Setting> settings_;
};

}  // namespace

std::unique_ptr<Topic> settings_topic() { return std::make_unique<SettingsTopic>(); }

}  // namespace hotscope::formats::jfr
