hotscope_layer(report USES model)
hotscope_embed(report flame_graph_page flame_graph.html)
