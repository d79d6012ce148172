hotscope_layer(report USES model)
hotscope_embed(report flame_graph_page flame_graph.html)
hotscope_embed(report report_page report.html)
include(manual.cmake OPTIONAL)
