// The report of `diagnose` as text.
#pragma once

#include "model/finding.hpp"
#include "report/page.hpp"

namespace hotscope::report {

/// The short form aims at one screen: it cuts stacks and lists. The long form cuts nothing.
enum class Length : std::uint8_t { kShort, kLong };

void write(Page& page, const Report& report, Length length = Length::kShort);
void write(Page& page, const Finding& finding, Length length = Length::kShort);

/// "CRITICAL  summary  rule"
void write_headline(Page& page, const Finding& finding);

/// "JVM 42: com.shop.Main, JDK 17.0.8"
std::string describe(const Jvm& jvm);

/// "pkg.Class::method (File.java:12)"
std::string describe(const Frame& frame);

}  // namespace hotscope::report
