# hotscope_registry(LAYER FOLDER TYPE HEADER)
# Each FOLDER/NAME.cpp defines `extern const TYPE NAME` in namespace hotscope::LAYER::FOLDER. This defines
# all_FOLDER(), declared in HEADER, to list them: a new rule, reader or command is one new file.
function(hotscope_registry layer folder type header)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(LENGTH files count)
  foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    string(APPEND declarations "extern const ${type} ${name};\n")
    string(APPEND addresses "&${folder}::${name}, ")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}_registry.cpp @ONLY CONTENT [[
#include <array>
#include "@layer@/@header@"
namespace hotscope::@layer@ {
namespace @folder@ {
@declarations@}
std::span<const @type@* const> all_@folder@() {
  static constexpr std::array<const @type@*, @count@> kAll{@addresses@};
  return kAll;
}
}
]])
  target_sources(${layer} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${folder}_registry.cpp)
endfunction()

# hotscope_embed(LAYER NAME FILE...)
# Puts files into the binary. "embedded/NAME.hpp" declares embedded::NAME(), which lists them.
function(hotscope_embed layer name)
  set(index 0)
  foreach(file ${ARGN})
    get_filename_component(path ${file} ABSOLUTE)
    get_filename_component(file_name ${file} NAME)
    math(EXPR index "${index} + 1")
    set(label hotscope_${name}_${index})
    string(APPEND data "asm(R\"(.pushsection .rodata\n${label}: .incbin \"${path}\"\n${label}_end:\n.popsection)\");\n"
                       "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${label}[], ${label}_end[];\n")
    string(APPEND entries "EmbeddedFile{\"${file_name}\", {${label}, ${label}_end}}, ")
    list(APPEND paths ${path})
  endforeach()
  file(CONFIGURE OUTPUT generated/embedded/${name}.hpp @ONLY CONTENT [[
#pragma once
#include "base/embedded.hpp"
namespace hotscope::embedded {
std::span<const EmbeddedFile> @name@();
}
]])
  file(CONFIGURE OUTPUT generated/${name}.cpp @ONLY CONTENT [[
#include "embedded/@name@.hpp"
@data@
std::span<const hotscope::EmbeddedFile> hotscope::embedded::@name@() {
  static const EmbeddedFile kFiles[] = {@entries@};
  return kFiles;
}
]])
  set(source ${CMAKE_CURRENT_BINARY_DIR}/generated/${name}.cpp)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${paths}")
  target_sources(${layer} PRIVATE ${source})
  target_include_directories(${layer} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()
