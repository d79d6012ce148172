// The JVM's two ways to say how one method is to be compiled.
#pragma once

#include <optional>
#include <string>

#include "model/finding.hpp"

namespace hotscope::rules {

/// "-XX:CompileCommand=<verb>,pkg.Class::method", for one overload if `method` has a signature. It parses on JDK 8
/// to 25. There is none for a name that the flag's syntax cannot express.
std::optional<std::string> compile_command(std::string_view verb, const MethodId& method);

/// Shell commands that add a compiler directive to the running JVM, with `setting` as its body:
/// `c2: {Exclude: true}`. There are none before JDK 9, or without a pid.
std::vector<std::string> directive_commands(const Jvm& jvm, std::string_view match, std::string_view setting);

/// How a directive names `method`: "pkg/Class.method(I)V". There is none for a name that it cannot express.
std::optional<std::string> directive_pattern(const MethodId& method);

}  // namespace hotscope::rules
