file(GLOB sections CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/faults/*.md)
hotscope_embed(report manual ${sections})
